// The input box: a draft, the pastes folded into it, what was sent before, and the command menu.
import type { Command } from '../../contracts/commands.ts';
import { plural } from '../../util/text.ts';
import { inert } from '../../view/inert.ts';
import { cut, DELETIONS, draftOf, insert, KILLS, MOVES, PASTE_MARK, type Draft } from './draft.ts';
import type { Key } from './keys.ts';

export type CommandHint = Omit<Command, 'run'>;

export interface Menu {
  commands: readonly CommandHint[];
  selected: number;
}

const FOLD_ABOVE = { lines: 10, characters: 1000 };
const NEW_LINE_KEYS = ['ctrl+j', 'shift+enter', 'alt+enter', 'ctrl+enter'];

/** Commands that start with the word, then those that only mention it. */
function matching(commands: readonly CommandHint[], word: string): CommandHint[] {
  const rank = ({ name, aliases = [], description }: CommandHint) =>
    [
      [name, ...aliases].includes(word),
      [name, ...aliases].some((known) => known.startsWith(word)),
      `${name} ${description}`.toLowerCase().includes(word),
    ].indexOf(true);
  return commands.filter((command) => rank(command) >= 0).sort((a, b) => rank(a) - rank(b));
}

export class Composer {
  draft: Draft = draftOf('');
  readonly #commands: () => readonly CommandHint[];
  readonly #pastes = new Map<string, string>();
  readonly #history: string[] = [];
  /** While going through the history: how far, and the draft that waits meanwhile. */
  #recall?: { index: number; draft: Draft };
  /** Entries of the history that were never sent, until the user sends another message. */
  readonly #unsent = new Set<string>();
  #hasOffer = false;
  #killed = '';
  /** Holds for one text only, so that typing opens the menu again at its first entry. */
  #menu = { text: '', selected: 0, isClosed: false };

  constructor(commands: () => readonly CommandHint[]) {
    this.#commands = commands;
  }

  get isEmpty(): boolean {
    return this.draft.text === '';
  }

  /** The draft with its pastes unfolded. */
  get message(): string {
    return this.#unfold(this.draft.text);
  }

  /** What would be lost if dsh ended now, oldest first. */
  get unsent(): string[] {
    const draft =
      this.#recall && this.#history[this.#recall.index] === this.draft.text ? undefined : this.draft;
    const texts = [...this.#unsent, this.#recall?.draft.text, draft?.text].map((text = '') =>
      this.#unfold(text),
    );
    return [...new Set(texts.filter((text) => text.trim()))];
  }

  /** Whether ↑ would bring back a draft of an earlier run. */
  get hasOffer(): boolean {
    return this.#hasOffer && this.isEmpty;
  }

  /** Puts the unsent drafts of earlier runs into the history. */
  offer(drafts: readonly string[]): void {
    for (const text of drafts.map((draft) => this.#fold(draft))) {
      this.#history.push(text);
      this.#unsent.add(text);
      this.#hasOffer = true;
    }
  }

  get menu(): Menu | undefined {
    const { text } = this.draft;
    const { selected = 0, isClosed = false } = this.#menu.text === text ? this.#menu : {};
    if (isClosed || !/^\/[\w:-]*$/.test(text)) return undefined;
    const commands = matching(this.#commands(), text.slice(1).toLowerCase());
    return commands.length > 0 ? { commands, selected: selected % commands.length } : undefined;
  }

  selectInMenu(selected: number): void {
    this.#menu = { text: this.draft.text, selected, isClosed: false };
  }

  closeMenu(): void {
    this.#menu = { text: this.draft.text, selected: 0, isClosed: true };
  }

  /** Empties the box. The history keeps what was in it. */
  clear(fate: 'sent' | 'unsent'): void {
    const { text } = this.draft;
    if (fate === 'unsent') this.#unsent.add(text);
    // A command, such as the one that exits, does not mean that the user has moved on.
    else if (text.startsWith('/')) this.#unsent.delete(text);
    else this.#unsent.clear();
    this.#hasOffer = false;
    if (text.trim() && text !== this.#history.at(-1)) this.#history.push(text);
    this.draft = draftOf('');
    this.#recall = undefined;
    this.closeMenu();
  }

  /** Puts messages that were not delivered back, ahead of the draft. */
  restore(messages: readonly string[]): void {
    const texts = [...messages.map((message) => this.#fold(message)), this.draft.text];
    if (messages.length > 0) this.draft = draftOf(texts.filter(Boolean).join('\n'));
  }

  recall(direction: -1 | 1): void {
    const { index: from, draft } = this.#recall ?? { index: this.#history.length, draft: this.draft };
    const index = from + direction;
    if (index < 0 || index > this.#history.length) return;
    const text = this.#history[index];
    this.draft = text === undefined ? draft : draftOf(text);
    this.#recall = text === undefined ? undefined : { index, draft };
    this.closeMenu();
  }

  /** Applies an editing key, and ignores any other. */
  edit({ name, text }: Key): void {
    const { draft } = this;
    const [move, deletion, kill] = [MOVES[name], DELETIONS[name], KILLS[name]];
    if (text !== undefined) this.draft = insert(draft, this.#fold(text));
    else if (NEW_LINE_KEYS.includes(name)) this.draft = insert(draft, '\n');
    else if (name === 'ctrl+y') this.draft = insert(draft, this.#killed);
    else if (move) this.draft = { ...draft, caret: move(draft) };
    else if (deletion) this.draft = cut(draft, deletion).rest;
    else if (kill) ({ rest: this.draft, removed: this.#killed } = cut(draft, kill));
  }

  #unfold(text: string): string {
    return text.replace(PASTE_MARK, (mark) => this.#pastes.get(mark) ?? mark);
  }

  /** What goes into the draft for a text: itself, or a mark that stands for it. */
  #fold(pasted: string): string {
    const text = pasted.replace(/\r\n?/g, '\n');
    const lines = text.replace(/\n$/, '').split('\n').length;
    if (lines <= FOLD_ABOVE.lines && text.length <= FOLD_ABOVE.characters) return inert(text);
    const size = lines > 1 ? plural(lines, 'line') : plural(text.length, 'character');
    const mark = `[paste ${this.#pastes.size + 1}: ${size}]`;
    this.#pastes.set(mark, text);
    return mark;
  }
}
