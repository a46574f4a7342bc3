// One line that the user has set out to type, such as a key. It stays open until its text passes the check.
import type { Entry } from '../../contracts/interact.ts';
import { messageOf } from '../../util/errors.ts';
import { inert } from '../../view/inert.ts';
import { Dialog } from './dialog.ts';
import { splice } from './draft.ts';
import { LineField } from './editor.ts';
import { isCancel, type Key } from './keys.ts';

export class EntryDialog extends Dialog<string> {
  readonly entry: Entry;
  readonly field = new LineField();
  problem?: string;
  checking?: AbortController;
  /** Grows with each key that the text input did not take. That then starts afresh, at the caret. */
  generation = 0;
  #isDelegating = false;

  constructor(entry: Entry) {
    super();
    this.entry = entry;
  }

  protected take(key: Key): Key[] {
    this.generation++;
    this.#isDelegating = false;
    if (isCancel(key)) this.close();
    else if (key.name === 'enter') void this.#submit();
    else if (this.field.edit(key)) this.#noteEdit();
    return [];
  }

  /**
   * Says whether the text input is to take this read. It hears every read, but would take Ctrl+A for an "a", an
   * Enter within a read for text, and half of an emoji for a character.
   */
  delegate(input: string, [key, ...others]: readonly Key[]): boolean {
    const { text, caret } = this.field.draft;
    const isTyping = key?.name === 'text' && key.text === input && input === inert(input);
    const isRubbingOut = key?.name === 'backspace' && /[ -~]/.test(text.charAt(caret - 1));
    return (this.#isDelegating = others.length === 0 && (isTyping || isRubbingOut));
  }

  /** Takes the new text before the caret. */
  readonly takeTyped = (start: string): void => {
    if (!this.#isDelegating) return;
    const { text, caret } = this.field.draft;
    this.field.draft = splice(text, 0, caret, start);
    this.#noteEdit();
    this.onChange();
  };

  override close(text?: string): void {
    this.checking?.abort();
    super.close(text);
  }

  #noteEdit(): void {
    this.checking?.abort();
    this.problem = this.checking = undefined;
  }

  async #submit(): Promise<void> {
    const text = this.field.text.trim();
    if (!text || this.checking) return;
    const { signal } = (this.checking = new AbortController());
    this.problem = undefined;
    try {
      await this.entry.check?.(text, signal);
      if (!signal.aborted) this.close(text);
    } catch (error) {
      if (signal.aborted) return;
      this.problem = messageOf(error);
      this.checking = undefined;
      this.onChange();
    }
  }
}
