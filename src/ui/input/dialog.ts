// Something that waits for the user above the input box. Only the first of several shows.
import type { Key } from './keys.ts';

/** What a dialog needs to know of the input box. */
export interface DraftState {
  isEmpty: boolean;
  isOnFirstRow: boolean;
}

export abstract class Dialog<Result = unknown> {
  /** `undefined` if the dialog was dismissed. */
  readonly result: Promise<Result | undefined>;
  isOpen = true;
  /** Called when it changes by itself, or through one of its fields. */
  onChange = (): void => undefined;
  #promised?: { resolve(result?: Result): void };

  constructor() {
    this.result = new Promise((resolve) => (this.#promised = { resolve }));
  }

  /** Called each time it is drawn. */
  show(): void {
    // Most dialogs do not mind when the user first sees them.
  }

  /** Gives the keys that are not for it, which go on to the input box. */
  abstract press(key: Key, draft: DraftState): Key[];

  close(result?: Result): void {
    this.isOpen = false;
    this.#promised?.resolve(result);
    this.onChange();
  }
}
