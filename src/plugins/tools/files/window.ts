// Picks numbered lines out of a text that arrives in pieces, in memory that does not depend on the text.
export const MAX_LINES = 2000;
const MAX_LINE_CHARACTERS = 2000;
const MAX_BYTES = 51_200;

export class LineWindow {
  readonly lines: string[] = [];
  /** There is a line after the last one shown. */
  hasMore = false;
  /** The lines that have ended so far. */
  count = 0;
  readonly #first: number;
  readonly #limit: number;
  #bytes = 0;
  /** Then a line's length is its size, which spares a call for each. */
  #isAscii = true;
  /** The start of the line that has not ended yet. */
  #open = '';

  constructor(first: number, limit: number) {
    this.#first = first;
    this.#limit = Math.min(limit, MAX_LINES);
  }

  push(text: string): void {
    this.#isAscii &&= Buffer.byteLength(text) === text.length;
    const ended = (this.#open + text).split('\n');
    // Two more than the limit tell a line that is too long from one that fits and ends in CR.
    this.#open = (ended.pop() ?? '').slice(0, MAX_LINE_CHARACTERS + 2);
    ended.forEach((line) => this.#take(line));
    if (this.#open !== '' && this.lines.length === this.#limit) this.hasMore = true;
  }

  /** The text is over. A last line without a line ending counts too. */
  end(): void {
    if (this.#open !== '') this.#take(this.#open);
  }

  #take(raw: string): void {
    if (++this.count < this.#first || this.hasMore) return;
    const line = `${this.count}: ${clip(raw)}`;
    this.#bytes += (this.#isAscii ? line.length : Buffer.byteLength(line)) + 1;
    if (this.#bytes > MAX_BYTES || this.lines.length === this.#limit) this.hasMore = true;
    else this.lines.push(line);
  }
}

function clip(raw: string): string {
  const line = raw.endsWith('\r') ? raw.slice(0, -1) : raw;
  if (line.length <= MAX_LINE_CHARACTERS) return line;
  const kept = line.slice(0, MAX_LINE_CHARACTERS).replace(/[\ud800-\udbff]$/, '');
  return `${kept}... (line truncated to ${MAX_LINE_CHARACTERS} chars)`;
}
