// The text in the input box, and the steps that a caret takes through it.
import { graphemes } from '../text/graphemes.ts';

export interface Draft {
  readonly text: string;
  /** An offset in `text`, between two characters. */
  readonly caret: number;
}

export type Motion = (draft: Draft) => number;

/** What stands for a long paste. It moves and deletes as one character. */
export const PASTE_MARK = /\[paste \d+: \d+ \w+\]/g;
/** Holds any character or mark. */
const NEARBY = 64;

export const draftOf = (text: string): Draft => ({ text, caret: text.length });

export const insert = ({ text, caret }: Draft, inserted: string): Draft => ({
  text: text.slice(0, caret) + inserted + text.slice(caret),
  caret: caret + inserted.length,
});

export const splice = (text: string, from: number, to: number, inserted = ''): Draft =>
  insert({ text: text.slice(0, from) + text.slice(to), caret: from }, inserted);

/** An offset inside a paste's mark goes to its start (-1) or its end (1). */
export function outsideMark(text: string, offset: number, side: -1 | 1): number {
  const from = Math.max(0, offset - NEARBY);
  for (const { 0: mark, index } of text.slice(from, offset + NEARBY).matchAll(PASTE_MARK)) {
    const [start, end] = [from + index, from + index + mark.length];
    if (start < offset && offset < end) return side < 0 ? start : end;
  }
  return offset;
}

export const back: Motion = ({ text, caret }) => {
  const character = graphemes(text.slice(Math.max(0, caret - NEARBY), caret)).at(-1) ?? '';
  return outsideMark(text, caret - character.length, -1);
};

export const forward: Motion = ({ text, caret }) =>
  outsideMark(text, caret + (graphemes(text.slice(caret, caret + NEARBY))[0] ?? '').length, 1);

/** Moves over the code units that pass a test. */
export function skip(text: string, offset: number, step: -1 | 1, passes: (unit: string) => boolean): number {
  for (let unit; (unit = text[step < 0 ? offset - 1 : offset]) && passes(unit);) offset += step;
  return offset;
}

/** Both halves of a surrogate pair count, so that no word ends inside a character. */
export const isLetter = (unit: string): boolean =>
  unit < '\x80' ? /\w/.test(unit) : /[\p{L}\p{N}\p{M}\p{Cs}\u200d]/u.test(unit);
export const isSpace = (unit: string): boolean => /\s/.test(unit);

export const lineStart: Motion = ({ text, caret }) => caret && text.lastIndexOf('\n', caret - 1) + 1;
export const lineEnd: Motion = ({ text, caret }) => (text.indexOf('\n', caret) + 1 || text.length + 1) - 1;

/** Changes a text, but not the marks in it. */
export const aroundMarks = (text: string, change: (text: string) => string): string =>
  text
    .split(new RegExp(`(${PASTE_MARK.source})`))
    .map((part, index) => (index % 2 ? part : change(part)))
    .join('');
