// A server without a reasoning parser starts the content with <think>…</think>. Tags can split across chunks.

const OPEN = '<think>';
const CLOSE = '</think>';

export interface Piece {
  kind: 'text' | 'reasoning';
  text: string;
}

/** How much of the end of `text` could be the start of the closing tag. */
function partialCloseLength(text: string): number {
  const start = text.lastIndexOf('<');
  return start !== -1 && CLOSE.startsWith(text.slice(start)) ? text.length - start : 0;
}

export class ThinkTags {
  #state: 'start' | 'inside' | 'closed' | 'text' = 'start';
  #held = '';

  split(content: string): Piece[] {
    if (this.#state === 'text') return [{ kind: 'text', text: content }];
    const text = this.#held + content;
    const trimmed = text.trimStart();
    this.#held = '';
    if (this.#state === 'closed') return trimmed ? this.#enter('text', trimmed) : [];
    if (this.#state === 'start') {
      if (trimmed.startsWith(OPEN)) return this.#enter('inside', trimmed.slice(OPEN.length));
      if (!OPEN.startsWith(trimmed)) return this.#enter('text', text);
      this.#held = text;
      return [];
    }
    const close = text.indexOf(CLOSE);
    const end = close === -1 ? text.length - partialCloseLength(text) : close;
    const thought: Piece = { kind: 'reasoning', text: text.slice(0, end) };
    if (close !== -1) return [thought, ...this.#enter('closed', text.slice(close + CLOSE.length))];
    this.#held = text.slice(end);
    return [thought];
  }

  /** What was held back in case it became a tag. */
  end(): Piece {
    return { kind: this.#state === 'inside' ? 'reasoning' : 'text', text: this.#held };
  }

  #enter(state: 'inside' | 'closed' | 'text', rest: string): Piece[] {
    this.#state = state;
    return this.split(rest);
  }
}
