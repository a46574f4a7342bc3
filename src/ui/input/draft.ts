// The text in the input box, and readline's ways of editing it.
import stringWidth from 'string-width';
import { graphemes } from '../text/graphemes.ts';

export interface Draft {
  readonly text: string;
  /** An offset in `text`, between two characters. */
  readonly caret: number;
}

export interface DraftRow {
  start: number;
  text: string;
}

type Motion = (draft: Draft) => number;

/** What stands for a long paste. It moves and deletes as one character. */
export const PASTE_MARK = /\[paste \d+: \d+ \w+\]/g;
const MARK_BEFORE = new RegExp(`${PASTE_MARK.source}$`);
const MARK_AFTER = new RegExp(`^${PASTE_MARK.source}`);
/** Holds any character or mark. */
const NEARBY = 64;

export const draftOf = (text: string): Draft => ({ text, caret: text.length });

export const insert = ({ text, caret }: Draft, inserted: string): Draft => ({
  text: text.slice(0, caret) + inserted + text.slice(caret),
  caret: caret + inserted.length,
});

const back: Motion = ({ text, caret }) => {
  const before = text.slice(Math.max(0, caret - NEARBY), caret);
  return caret - (MARK_BEFORE.exec(before)?.[0] ?? graphemes(before).at(-1) ?? '').length;
};

const forward: Motion = ({ text, caret }) => {
  const after = text.slice(caret, caret + NEARBY);
  return caret + (MARK_AFTER.exec(after)?.[0] ?? graphemes(after)[0] ?? '').length;
};

/** Steps over whatever is not a word, and then over a word. */
const overWord =
  (step: Motion, isWord: (piece: string) => boolean): Motion =>
  ({ text, caret }) => {
    for (let isInWord = false, next; (next = step({ text, caret })) !== caret; caret = next) {
      const isWordy = isWord(text.slice(Math.min(caret, next), Math.max(caret, next)));
      if (isInWord && !isWordy) break;
      isInWord = isWordy;
    }
    return caret;
  };

const isLetter = (piece: string) => /[\p{L}\p{N}_]/u.test(piece);
const [wordBack, wordForward] = [overWord(back, isLetter), overWord(forward, isLetter)];
const lineStart: Motion = ({ text, caret }) => text.slice(0, caret).lastIndexOf('\n') + 1;
const lineEnd: Motion = ({ text, caret }) => `${text}\n`.indexOf('\n', caret);
/** At the edge of a line, takes the line break. */
const orFurther =
  (motion: Motion, further: Motion): Motion =>
  (draft) =>
    (motion(draft) === draft.caret ? further : motion)(draft);

export const MOVES: Record<string, Motion> = {
  left: back,
  'ctrl+b': back,
  right: forward,
  'ctrl+f': forward,
  'alt+b': wordBack,
  'alt+left': wordBack,
  'ctrl+left': wordBack,
  'alt+f': wordForward,
  'alt+right': wordForward,
  'ctrl+right': wordForward,
  home: lineStart,
  'ctrl+a': lineStart,
  end: lineEnd,
  'ctrl+e': lineEnd,
};

export const DELETIONS: Record<string, Motion> = {
  backspace: back,
  'ctrl+h': back,
  delete: forward,
  'ctrl+d': forward,
};

/** Deletions that Ctrl+Y brings back. */
export const KILLS: Record<string, Motion> = {
  'ctrl+w': overWord(back, (piece) => piece.trim() !== ''),
  'alt+backspace': wordBack,
  'ctrl+backspace': wordBack,
  'alt+d': wordForward,
  'ctrl+u': orFurther(lineStart, back),
  'ctrl+k': orFurther(lineEnd, forward),
};

export function cut(draft: Draft, motion: Motion): { rest: Draft; removed: string } {
  const { text, caret } = draft;
  const target = motion(draft);
  const [from, to] = [Math.min(caret, target), Math.max(caret, target)];
  return { rest: { text: text.slice(0, from) + text.slice(to), caret: from }, removed: text.slice(from, to) };
}

/** Wraps between words where it can, dropping nothing, so that every offset has its place in a row. */
export function draftRows(text: string, columns: number): DraftRow[] {
  let row = { start: 0, text: '' };
  let width = 0;
  const rows = [row];
  for (const character of graphemes(text.replaceAll('\t', ' '))) {
    const cells = stringWidth(character);
    const isBreak = character === '\n';
    if (isBreak || width + cells > columns) {
      const kept = isBreak ? row.text.length : row.text.lastIndexOf(' ') + 1 || row.text.length;
      const next = { start: row.start + kept + (isBreak ? 1 : 0), text: row.text.slice(kept) };
      row.text = row.text.slice(0, kept);
      rows.push((row = next));
      width = stringWidth(row.text);
    }
    if (!isBreak) row.text += character;
    width += cells;
  }
  return rows;
}

export const rowOfCaret = (rows: readonly DraftRow[], caret: number): number =>
  rows.findLastIndex(({ start }) => start <= caret);

/** The caret one row up or down, or `undefined` if there is no such row. */
export function moveByRow({ text, caret }: Draft, columns: number, direction: -1 | 1): Draft | undefined {
  const rows = draftRows(text, columns);
  const index = rowOfCaret(rows, caret);
  const [from, to] = [rows[index], rows[index + direction]];
  if (!from || !to) return undefined;
  let cells = stringWidth(from.text.slice(0, caret - from.start));
  const limit = rows[index + direction + 1]?.start ?? Infinity;
  let target = to.start;
  for (const character of graphemes(to.text)) {
    cells -= stringWidth(character);
    if (cells < 0 || target + character.length >= limit) break;
    target += character.length;
  }
  return { text, caret: target };
}
