// The input box: a draft, the pastes folded into it, what was entered before, and the menus.
import { inert } from '../../view/inert.ts';
import { draftOf, insert, type Draft } from './draft.ts';
import { Editor } from './editor.ts';
import { History } from './history.ts';
import type { Key } from './keys.ts';
import { Menus, prefixedCommand, type CommandHint, type Menu, type MenuSources } from './menus.ts';
import { draggedImages, Pastes } from './pastes.ts';
import type { Vim } from './vim.ts';

const NEW_LINE_KEYS = ['ctrl+j', 'shift+enter', 'alt+enter', 'ctrl+enter'];
/** What comes back from an editor is the user's own writing, and folds only if it is far longer than a paste. */
const FOLD_EDITED_ABOVE = 10_000;

export class Composer {
  readonly history = new History();
  readonly menus: Menus;
  vim?: Vim;
  readonly #editor = new Editor();
  readonly #pastes = new Pastes();
  readonly #sources: MenuSources;
  readonly #onChange: () => void;
  /** The query, which has the box while the history is searched. */
  #search?: Editor;
  /** While going through the history: how far, what that gave, and the draft that waits meanwhile. */
  #recall?: { index: number; text: string; draft: Draft };
  /** Entries of the history that were never sent, until the user sends another message. */
  readonly #unsent = new Set<string>();
  #hasOffer = false;
  /** The draft that the menu was last opened or closed for. */
  #menuDraft?: Draft;

  constructor(sources: MenuSources, onChange: () => void) {
    this.#sources = sources;
    this.#onChange = onChange;
    this.menus = new Menus(sources, this.history, onChange);
  }

  /** What the box shows. */
  get draft(): Draft {
    return (this.#search ?? this.#editor).draft;
  }

  /** The draft with its pastes unfolded. */
  get message(): string {
    return this.#unfold(this.#editor.draft.text);
  }

  get isEmpty(): boolean {
    return this.draft.text === '' && !this.#search;
  }

  get isSearching(): boolean {
    return this.#search !== undefined;
  }

  /** The question mark stays in the draft, so that a message can start with one. */
  get isAskingForHelp(): boolean {
    return this.draft.text === '?' && !this.#search;
  }

  get menu(): Menu | undefined {
    return this.menus.current;
  }

  get commands(): readonly CommandHint[] {
    return this.#sources.commands();
  }

  /** The command that the draft is for, by its first character. */
  get prefixed(): CommandHint | undefined {
    return /^\W/.test(this.draft.text) ? prefixedCommand(this.commands, this.draft.text) : undefined;
  }

  /** The cells that vim's mode takes beside the box. */
  get gutter(): number {
    return this.vim ? 2 : 0;
  }

  /** What would be lost if dsh ended now, oldest first. */
  get unsent(): string[] {
    const { text } = this.#editor.draft;
    const drafts = [this.#recall?.draft.text ?? '', this.#recall?.text === text ? '' : text];
    const texts = [...this.#unsent, ...drafts.map((draft) => this.#unfold(draft))];
    return [...new Set(texts.filter((each) => each.trim()))];
  }

  /** Whether ↑ would bring back a draft of an earlier run. */
  get hasOffer(): boolean {
    return this.#hasOffer && this.isEmpty;
  }

  /** The class is passed in, so that it loads only for those who want it. Without, vim's keys are off. */
  useVim(Keys?: typeof Vim): void {
    this.#editor.group(false);
    this.vim = Keys && new Keys(this.#editor);
    this.#onChange();
  }

  /** Puts the unsent drafts of earlier runs into the history. */
  offer(drafts: readonly string[]): void {
    for (const text of drafts) {
      this.history.add(['', text]);
      this.#unsent.add(text);
      this.#hasOffer = true;
    }
  }

  /** Empties the box. The history keeps what was in it. */
  clear(fate: 'sent' | 'unsent'): void {
    const pieces = this.#pastes.split(this.draft.text);
    const { message } = this;
    if (fate === 'unsent') this.#unsent.add(message);
    // A command, such as the one that exits, does not mean that the user has moved on.
    else if (message.startsWith('/') || this.prefixed) this.#unsent.delete(message);
    else this.#unsent.clear();
    this.history.add(pieces);
    if (fate === 'sent') this.history.store?.add(pieces);
    this.#hasOffer = false;
    this.#recall = undefined;
    this.vim?.reset();
    this.discard();
  }

  /** Empties the box of what was no message. */
  discard(): void {
    this.#editor.reset();
    this.#closeMenu();
  }

  /** Puts messages that were not delivered back, ahead of the draft. */
  restore(messages: readonly string[]): void {
    const texts = messages.map((message) =>
      this.#pastes.join(this.history.piecesOf(message) ?? ['', message]),
    );
    if (texts.length > 0) this.#set(draftOf([...texts, this.#editor.draft.text].filter(Boolean).join('\n')));
  }

  /** Takes what the user has made of the draft in an editor. */
  rewrite(text: string): void {
    if (text === this.message) return;
    this.#set(draftOf(text.length > FOLD_EDITED_ABOVE ? this.#pastes.fold(text) : inert(text)));
  }

  /** Puts text at the caret, with a space on each side. */
  insertWord(word: string): void {
    const { draft } = this.#editor;
    const gap = draft.text.charAt(draft.caret - 1).trim() && ' ';
    this.#set(insert(draft, `${gap}${inert(word)} `));
  }

  moveTo(caret: number): void {
    this.#set({ ...this.draft, caret });
  }

  recall(direction: -1 | 1): void {
    const { entries } = this.history;
    const { index: from, draft } = this.#recall ?? { index: entries.length, draft: this.draft };
    const index = from + direction;
    if (index < 0 || index > entries.length) return;
    const text = entries[index] && this.#pastes.join(entries[index]);
    this.#recall = text === undefined ? undefined : { index, text, draft };
    this.#set(text === undefined ? draft : draftOf(text));
  }

  startSearch(): void {
    this.#search = new Editor();
  }

  /** A draft that a match replaces comes back with ↓. */
  endSearch(takesMatch: boolean): void {
    this.#search = undefined;
    if (takesMatch) this.complete();
    this.#closeMenu();
  }

  /** Takes the menu's selection, and says whether that added more than the ending. */
  complete(ending = ' '): boolean {
    const { draft, menu } = this;
    const chosen = menu?.entries[menu.selected]?.complete(ending);
    if (!chosen) return false;
    if ('caret' in chosen) {
      this.#editor.draft = chosen;
      this.updateMenu();
    } else {
      const [index, text] = [this.history.entries.indexOf(chosen), this.#pastes.join(chosen)];
      this.#recall = { index, text, draft: this.#recall?.draft ?? draft };
      this.#set(draftOf(text));
    }
    return this.draft.text.trimEnd() !== draft.text.trimEnd();
  }

  /** Follows the draft. A menu that was closed stays so until that changes. */
  updateMenu(): void {
    const { draft } = this;
    if (draft === this.#menuDraft) return;
    this.#menuDraft = draft;
    if (this.#search) this.menus.search(draft.text);
    else if (this.vim?.mode === 'normal' || this.prefixed) this.menus.close();
    else this.menus.follow(draft);
  }

  /** Applies an editing key, and ignores any other. */
  edit({ name, text }: Key): void {
    const editor = this.#search ?? this.vim ?? this.#editor;
    // There is nothing to search or filter in an empty draft.
    if (this.isEmpty && name === 'text' && /^[/?!@]/.test(text ?? '')) this.vim?.reset();
    if (name === 'ctrl+x' && !this.#search) this.#set(this.#pastes.open(this.draft));
    else if (NEW_LINE_KEYS.includes(name)) editor.edit({ name: 'paste', text: '\n' });
    else if (name !== 'paste') editor.edit({ name, text: text && this.#pastes.fold(text) });
    else if (text) {
      const images = this.prefixed || this.#search ? undefined : draggedImages(text);
      if (images) this.insertWord(images);
      else editor.edit({ name, text: this.#pastes.fold(text) });
      // Enter after a paste sends it, whatever its last word is.
      if (!this.#search && text.includes('@')) this.#closeMenu();
    }
  }

  /** Unlike typing, this opens no menu. */
  #set(draft: Draft): void {
    this.#editor.draft = draft;
    if (!this.#search) this.#closeMenu();
    this.#onChange();
  }

  #closeMenu(): void {
    this.#menuDraft = this.draft;
    this.menus.close();
  }

  #unfold(text: string): string {
    return this.#pastes.split(text).join('');
  }
}
