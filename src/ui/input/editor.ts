// A draft under readline's keys, with its kill ring and undo.
import { inert } from '../../view/inert.ts';
import { draftOf, insert, splice, type Draft, type Motion } from './draft.ts';
import type { Key } from './keys.ts';
import { CHANGES, DELETIONS, KILLS, MOVES } from './readline.ts';

type Kind = 'type' | 'delete' | 'kill' | 'yank';

const MOST = { undos: 100, kills: 10 };
/** Terminals send Ctrl+_ for the other two as well, unless they use an extended protocol. */
const UNDO_KEYS = ['ctrl+_', 'ctrl+-', 'ctrl+/'];

function cut(draft: Draft, motion: Motion): { rest: Draft; removed: string } {
  const { text, caret } = draft;
  const target = motion(draft);
  const [from, to] = [Math.min(caret, target), Math.max(caret, target)];
  return { rest: splice(text, from, to), removed: text.slice(from, to) };
}

export class Editor {
  #draft = draftOf('');
  #undos: Draft[] = [];
  #redos: Draft[] = [];
  #kills: string[] = [];
  /** What the last key did, since a key of the same kind may continue it. */
  #last?: Kind;
  #group?: { isSaved: boolean };

  get draft(): Draft {
    return this.#draft;
  }

  /** A change of the text is one step to undo. */
  set draft(draft: Draft) {
    this.#change(draft);
  }

  /** Starts afresh, with nothing to undo. */
  reset(text = ''): void {
    this.#draft = draftOf(text);
    [this.#undos, this.#redos, this.#last, this.#group] = [[], [], undefined, undefined];
  }

  /** Makes one step of the changes from now until the next call. */
  group(isOpen: boolean): void {
    this.#group = isOpen ? { isSaved: false } : undefined;
    this.#last = undefined;
  }

  undo(): void {
    this.#travel(this.#undos, this.#redos);
  }

  redo(): void {
    this.#travel(this.#redos, this.#undos);
  }

  /** Applies an editing key, and ignores any other. */
  edit({ name, text }: Key): void {
    const draft = this.#draft;
    const [move, deletion, kill, change] = [MOVES[name], DELETIONS[name], KILLS[name], CHANGES[name]];
    if (name === 'text' && text === ' ') this.#last = undefined;
    if (text !== undefined) this.#change(insert(draft, text), name === 'text' ? 'type' : undefined);
    else if (move) this.#change({ ...draft, caret: move(draft) });
    else if (deletion) this.#change(cut(draft, deletion).rest, 'delete');
    else if (change) this.#change(change(draft));
    else if (kill) this.#kill(kill);
    else if (name === 'ctrl+y') this.#yank(0);
    else if (name === 'alt+y' && this.#last === 'yank') this.#yankOlder();
    else if (UNDO_KEYS.includes(name)) this.undo();
    else if (name === 'alt+_') this.redo();
  }

  #change(draft: Draft, kind?: Kind): void {
    if (draft.text !== this.#draft.text) {
      const continues =
        this.#group?.isSaved ?? (kind === this.#last && (kind === 'type' || kind === 'delete'));
      if (!continues) this.#undos = [...this.#undos.slice(-MOST.undos), this.#draft];
      if (this.#group) this.#group.isSaved = true;
      this.#redos = [];
    }
    this.#draft = draft;
    this.#last = kind;
  }

  #travel(from: Draft[], to: Draft[]): void {
    const draft = from.pop();
    if (!draft) return;
    to.push(this.#draft);
    [this.#draft, this.#last, this.#group] = [draft, undefined, undefined];
  }

  /** Kills in a row come back as one. */
  #kill(motion: Motion): void {
    const { rest, removed } = cut(this.#draft, motion);
    if (!removed) return;
    const earlier = this.#last === 'kill' ? (this.#kills.shift() ?? '') : '';
    const joined = rest.caret < this.#draft.caret ? removed + earlier : earlier + removed;
    this.#kills = [joined, ...this.#kills.slice(0, MOST.kills)];
    this.#change(rest, 'kill');
  }

  #yank(replacedLength: number): void {
    const { text, caret } = this.#draft;
    this.#change(splice(text, caret - replacedLength, caret, this.#kills[0]), 'yank');
  }

  #yankOlder(): void {
    const [shown = '', ...older] = this.#kills;
    this.#kills = [...older, shown];
    this.#yank(shown.length);
  }
}

/** One line of input, for a dialog. */
export class LineField extends Editor {
  readonly label: string;

  constructor(label = '', initial = '') {
    super();
    this.label = label;
    this.edit({ name: 'paste', text: initial });
  }

  get text(): string {
    return this.draft.text;
  }

  /** Applies an editing key, and says whether the text changed. */
  override edit({ name, text }: Key): boolean {
    const before = this.text;
    super.edit({ name, text: text && inert(text.replace(/[\r\n\t]+/g, ' ')) });
    return this.text !== before;
  }
}
