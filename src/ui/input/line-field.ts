import { inert } from '../../view/inert.ts';
import { cut, DELETIONS, draftOf, insert, KILLS, MOVES, type Draft } from './draft.ts';
import type { Key } from './keys.ts';

/** One line of input, for a dialog that takes every key itself. */
export class LineField {
  draft: Draft = draftOf('');

  get text(): string {
    return this.draft.text;
  }

  /** Applies an editing key, and says whether the text changed. */
  edit({ name, text }: Key): boolean {
    const { draft } = this;
    const [move, removal] = [MOVES[name], DELETIONS[name] ?? KILLS[name]];
    if (text !== undefined) this.draft = insert(draft, inert(text.replace(/[\r\n\t]+/g, ' ')));
    else if (move) this.draft = { ...draft, caret: move(draft) };
    else if (removal) this.draft = cut(draft, removal).rest;
    return this.text !== draft.text;
  }
}
