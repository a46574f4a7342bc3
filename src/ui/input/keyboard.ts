// Decides what each key means: for a dialog, for the command menu, for the agent, or for the draft.
import { Composer } from './composer.ts';
import type { Dialog } from './dialog.ts';
import { isCancel, type Key } from './keys.ts';
import type { Menu, MenuSources } from './menus.ts';
import { moveByRow } from './viewport.ts';

export type Delivery = 'steer' | 'queue';

/** What keys can do beyond the input box. */
export interface Actions extends MenuSources {
  /** `folded` is the message as the input box showed it, if that had folded pastes. */
  submit(message: string, delivery: Delivery, folded?: string): void;
  /** Stops whatever is running, and says whether anything was. */
  interrupt(): boolean;
  /** Withdraws the user's messages that the model has not received yet. */
  takeWaiting(): string[];
  /** Enter with an empty draft, which ends the wait before a retry. */
  hurry(): void;
  exit(): unknown;
}

const SYNONYMS: Record<string, string> = { 'ctrl+p': 'up', 'ctrl+n': 'down' };
const ROW_KEYS: Record<string, string> = { k: 'up', j: 'down' };
const EXIT_WINDOW_MS = 2000;
const DOUBLE_ESCAPE_MS = 1000;

export class Keyboard {
  readonly composer: Composer;
  /** Ctrl+C was just pressed with nothing to stop, and another one exits. */
  isAboutToExit = false;
  /** Grows with each change of the input box or a dialog. */
  revision = 0;
  readonly #actions: Actions;
  readonly #onChange: () => void;
  #dialogs: Dialog[] = [];
  #exitTimer?: NodeJS.Timeout;
  /** When the last key was pressed, if that was an Esc with nothing to close or stop. */
  #spareEscapeAt?: number;

  constructor(actions: Actions, onChange: () => void) {
    this.#actions = actions;
    this.#onChange = () => {
      this.revision++;
      onChange();
    };
    this.composer = new Composer(actions, this.#onChange);
  }

  get dialog(): Dialog | undefined {
    return this.#dialogs.find(({ isOpen }) => isOpen);
  }

  /** The first has the keys, and the others wait their turn. */
  get dialogs(): Dialog[] {
    return this.#dialogs.filter(({ isOpen }) => isOpen);
  }

  open(dialog: Dialog): void {
    this.#dialogs = [...this.dialogs, dialog];
    dialog.onChange = this.#onChange;
    this.#onChange();
  }

  dismissDialogs(): void {
    for (const dialog of this.#dialogs) dialog.close();
  }

  /** `columns` is the width at which the draft wraps. */
  press(pressed: Key, columns: number, { skipsDialog = false } = {}): void {
    const key = { ...pressed, name: SYNONYMS[pressed.name] ?? pressed.name };
    const { draft, isEmpty, menu, vim } = this.composer;
    // Esc and a quick key after it read as Alt and that key.
    if (vim?.mode === 'insert' && !this.dialog && /^alt\+.$/.test(key.name)) {
      vim.escape();
      this.press({ name: 'text', text: key.character ?? key.name.slice(-1) }, columns);
      return;
    }
    if (key.name !== 'ctrl+c') this.isAboutToExit = false;
    if (key.name !== 'escape') this.#spareEscapeAt = undefined;
    const passed = (skipsDialog ? undefined : this.dialog)?.press(key, {
      isEmpty,
      isOnFirstRow: !menu && !moveByRow(draft, columns - this.composer.gutter, -1),
    });
    for (const rest of passed ?? [key]) {
      const isTaken = this.composer.isSearching ? this.#pressInSearch(rest) : this.#pressInMenu(rest, menu);
      if (!isTaken) this.#pressInBox(rest, columns);
    }
    this.composer.updateMenu();
    this.#onChange();
  }

  #pressInSearch(key: Key): boolean {
    const { composer } = this;
    const { name } = key;
    if (isCancel(key) || name === 'ctrl+g') composer.endSearch(false);
    else if (name === 'enter' || name === 'tab') composer.endSearch(true);
    else if (name === 'ctrl+r' || name === 'down') composer.menus.move(1);
    else if (name === 'up' || name === 'ctrl+s') composer.menus.move(-1);
    else composer.edit(key);
    return true;
  }

  #pressInMenu({ name }: Key, menu?: Menu): boolean {
    const { composer } = this;
    if (name === 'tab' && composer.menus.isWaiting) composer.menus.whenReady(() => composer.complete());
    else if (!menu) return false;
    else if (name === 'up' || name === 'down') composer.menus.move(name === 'up' ? -1 : 1);
    else if (name === 'escape') composer.menus.close();
    else if (name === 'tab') composer.complete();
    else if (name !== 'enter') return false;
    else if (menu.kind === 'mentions') return !composer.menus.isWaiting && composer.complete();
    else {
      composer.complete('');
      return false;
    }
    return true;
  }

  #pressInBox(key: Key, columns: number): void {
    const { composer } = this;
    const { vim } = composer;
    const isNormal = vim?.mode === 'normal';
    const isRowKey = isNormal && !vim.isMidCommand && key.name === 'text';
    const name = (isRowKey && ROW_KEYS[key.text ?? '']) || key.name;
    if (name === 'enter' && composer.isEmpty) this.#actions.hurry();
    else if (name === 'enter') this.#submit('steer');
    else if (name === 'tab') this.#submit('queue');
    else if (name === 'escape' && composer.isAskingForHelp) composer.discard();
    else if (name === 'escape') this.#escape();
    else if (name === 'ctrl+c') this.#cancel();
    else if (name === 'ctrl+d' && composer.isEmpty) this.#actions.exit();
    else if (name === 'ctrl+r' && !isNormal) composer.startSearch();
    else if (name === 'up' || name === 'down') this.#move(name === 'up' ? -1 : 1, columns);
    else if (!this.#runBound(name)) composer.edit(key);
  }

  /** Runs the command that has this key, if one does, and leaves the draft alone. */
  #runBound(key: string): boolean {
    if (key === 'text' || key === 'paste') return false;
    const command = this.#actions
      .commands()
      .find(({ binding }) => binding?.key === key && binding.isActive?.() !== false);
    if (command) this.#actions.submit(`/${command.name} ${command.binding?.args ?? ''}`.trim(), 'steer');
    return command !== undefined;
  }

  #escape(): void {
    if (this.composer.vim?.escape()) return;
    const isSecond = Date.now() - (this.#spareEscapeAt ?? -Infinity) < DOUBLE_ESCAPE_MS;
    const wasSpare = !this.#interrupt();
    this.#spareEscapeAt = wasSpare && !isSecond ? Date.now() : undefined;
    if (wasSpare && isSecond) this.#runBound('escape escape');
  }

  #submit(delivery: Delivery): void {
    const { message, draft } = this.composer;
    if (!message.trim()) return;
    this.composer.clear('sent');
    if (message === draft.text) this.#actions.submit(message, delivery);
    else this.#actions.submit(message, delivery, draft.text);
  }

  #move(direction: -1 | 1, columns: number): void {
    const { composer } = this;
    const moved = moveByRow(composer.draft, columns - composer.gutter, direction);
    const waiting = direction < 0 && composer.isEmpty ? this.#actions.takeWaiting() : [];
    if (moved) composer.moveTo(moved.caret);
    else if (waiting.length > 0) composer.restore(waiting);
    else composer.recall(direction);
  }

  #interrupt(): boolean {
    const wasAsking = this.dialog !== undefined;
    this.composer.restore(this.#actions.takeWaiting());
    const wasWorking = this.#actions.interrupt();
    this.dismissDialogs();
    return wasWorking || wasAsking;
  }

  #cancel(): void {
    if (!this.composer.isEmpty) this.composer.clear('unsent');
    else if (this.isAboutToExit) {
      // Leaving may ask first, and one press too many must not answer that.
      this.isAboutToExit = false;
      this.#actions.exit();
    } else if (!this.#interrupt()) {
      this.isAboutToExit = true;
      clearTimeout(this.#exitTimer);
      this.#exitTimer = setTimeout(() => {
        this.isAboutToExit = false;
        this.#onChange();
      }, EXIT_WINDOW_MS).unref();
    }
  }
}
