// Something that waits for the user above the input box. Only the first of several shows.
import type { LineField } from './editor.ts';
import { isCancel, type Key } from './keys.ts';

/** What a dialog needs to know of the input box. */
export interface DraftState {
  isEmpty: boolean;
  isOnFirstRow: boolean;
}

export abstract class Dialog<Result = unknown, Purpose = unknown> {
  /** `undefined` if the dialog was dismissed. */
  readonly result: Promise<Result | undefined>;
  isOpen = true;
  /** A line that has every key until Enter, or until it is cancelled, which gives no text. */
  writing?: { purpose: Purpose; field: LineField; onEnd(text?: string): void };
  /** Called when it changes by itself, or through one of its fields. */
  onChange = (): void => undefined;
  #promised?: { resolve(result?: Result): void };

  constructor() {
    this.result = new Promise((resolve) => (this.#promised = { resolve }));
  }

  /** Gives the keys that are not for it, which go on to the input box. */
  press(key: Key, draft: DraftState = { isEmpty: true, isOnFirstRow: false }): Key[] {
    const { writing } = this;
    if (!writing) return this.take(key, draft);
    if (key.name === 'enter' || isCancel(key)) {
      this.writing = undefined;
      writing.onEnd(isCancel(key) ? undefined : writing.field.text);
    } else writing.field.edit(key);
    return [];
  }

  protected abstract take(key: Key, draft: DraftState): Key[];

  closeOn(signal?: AbortSignal): void {
    const dismiss = () => this.close();
    signal?.addEventListener('abort', dismiss);
    void this.result.then(() => signal?.removeEventListener('abort', dismiss));
  }

  close(result?: Result): void {
    this.isOpen = false;
    this.#promised?.resolve(result);
    this.onChange();
  }
}
