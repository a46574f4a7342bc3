// A question, guarded against keystrokes that were meant for the input box.
import type { Answer, Choice, Question } from '../../contracts/interact.ts';
import { Dialog, type DraftState } from './dialog.ts';
import type { Key } from './keys.ts';

/** How long the keyboard must rest before a key can answer. */
export const QUIET_MS = 600;
/** How long a key must stand alone before it counts as an answer. */
export const ALONE_MS = 400;

export class Prompt extends Dialog<Answer> {
  readonly question: Question;
  /** Those of the first nine without a key of their own have their number. */
  readonly choices: readonly Choice[];
  isQuiet = false;
  /** The user came here with an arrow key, so keys are meant for the prompt. */
  hasFocus = false;
  selected?: number;
  /** Picked by its key, but the key may yet turn out to start a word. */
  pending?: Choice;
  /** Picked, and its text is being typed. */
  writing?: Choice;
  /** It was too tall, and is in the scrollback. */
  isPrinted = false;
  #timer?: NodeJS.Timeout;

  constructor(question: Question) {
    super();
    this.question = question;
    this.choices = question.choices.map((choice, index) => ({
      ...choice,
      key: choice.key ?? (index < 9 ? String(index + 1) : undefined),
    }));
  }

  override show(): void {
    if (!this.#timer) this.#awaitQuiet();
  }

  press(key: Key, draft: DraftState): Key[] {
    const isCancel = key.name === 'escape' || key.name === 'ctrl+c';
    if (this.writing) {
      if (isCancel) this.#leave();
      return [];
    }
    if (this.pending) return this.#pressWhilePending(key, this.pending);
    const isReady = this.isQuiet && draft.isEmpty;
    const choice = key.name === 'text' ? this.choices.find(({ key: own }) => own === key.text) : undefined;
    if (this.hasFocus) return this.#pressWithFocus(key, choice);
    if (key.name === 'up' && draft.isOnFirstRow) this.hasFocus = true;
    else if (key.name === 'down' && isReady) [this.hasFocus, this.selected] = [true, 0];
    else if (choice && isReady) {
      this.pending = choice;
      this.#after(ALONE_MS, () => this.#pick(choice));
    } else return this.#leave(key);
    return [];
  }

  override close(answer?: Answer): void {
    clearTimeout(this.#timer);
    super.close(answer);
  }

  #pressWhilePending(key: Key, pending: Choice): Key[] {
    // Many people press Enter after "y". That neither hurries the answer nor sends a letter to the model.
    if (key.name === 'enter') return [];
    if (key.text !== undefined) return this.#leave({ name: 'text', text: pending.key }, key);
    return this.#leave(key);
  }

  #pressWithFocus(key: Key, choice?: Choice): Key[] {
    const { length } = this.choices;
    const picked = key.name === 'enter' ? this.choices[this.selected ?? -1] : choice;
    if (picked) this.#pick(picked);
    else if (key.name === 'up') this.selected = Math.max(0, (this.selected ?? length) - 1);
    else if (key.name === 'down' && this.selected === length - 1) this.#leave();
    else if (key.name === 'down') this.selected = (this.selected ?? -1) + 1;
    else if (key.name !== 'enter') return this.#leave(key);
    return [];
  }

  #pick(choice: Choice): void {
    this.pending = undefined;
    if (choice.input === undefined) this.close({ id: choice.id });
    else this.writing = choice;
  }

  /** Gives the keyboard, and `keys`, back to the input box. */
  #leave(...keys: Key[]): Key[] {
    this.hasFocus = false;
    this.selected = this.pending = this.writing = undefined;
    this.#awaitQuiet();
    return keys;
  }

  #awaitQuiet(): void {
    this.isQuiet = false;
    this.#after(QUIET_MS, () => (this.isQuiet = true));
  }

  #after(ms: number, change: () => unknown): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      change();
      this.onChange();
    }, ms);
  }
}
