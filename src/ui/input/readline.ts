// What each of readline's keys does to a draft.
import {
  aroundMarks,
  back,
  forward,
  isLetter,
  isSpace,
  lineEnd,
  lineStart,
  outsideMark,
  skip,
  splice,
} from './draft.ts';
import type { Draft, Motion } from './draft.ts';

/** Steps over whatever is not a word, and then over a word. */
const overWord =
  (step: -1 | 1, isWord: (unit: string) => boolean): Motion =>
  ({ text, caret }) => {
    const edge = skip(text, caret, step, (unit) => !isWord(unit));
    return outsideMark(text, skip(text, edge, step, isWord), step);
  };

const wordBack = overWord(-1, isLetter);
const wordForward = overWord(1, isLetter);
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
  'alt+<': () => 0,
  'ctrl+home': () => 0,
  'alt+>': ({ text }) => text.length,
  'ctrl+end': ({ text }) => text.length,
};

export const DELETIONS: Record<string, Motion> = {
  backspace: back,
  'ctrl+h': back,
  delete: forward,
  'ctrl+d': forward,
};

/** Deletions that Ctrl+Y brings back. */
export const KILLS: Record<string, Motion> = {
  'ctrl+w': overWord(-1, (unit) => !isSpace(unit)),
  'alt+backspace': wordBack,
  'ctrl+backspace': wordBack,
  'alt+d': wordForward,
  'alt+delete': wordForward,
  'ctrl+delete': wordForward,
  'ctrl+u': orFurther(lineStart, back),
  'ctrl+k': orFurther(lineEnd, forward),
};

const changeWord =
  (change: (word: string) => string) =>
  (draft: Draft): Draft => {
    const end = wordForward(draft);
    return splice(draft.text, draft.caret, end, aroundMarks(draft.text.slice(draft.caret, end), change));
  };

/** Swaps the piece at the caret, or the last one, with the one before it. */
const transpose =
  (toStart: Motion, toEnd: Motion) =>
  (draft: Draft): Draft => {
    const { text } = draft;
    const end = Math.min(toEnd(draft), lineEnd(draft));
    const second = toStart({ text, caret: end });
    const first = toStart({ text, caret: second });
    const gap = toEnd({ text, caret: first });
    if (gap > second) return draft;
    const swapped = text.slice(second, end) + text.slice(gap, second) + text.slice(first, gap);
    return splice(text, first, end, swapped);
  };

export const CHANGES: Record<string, (draft: Draft) => Draft> = {
  'ctrl+t': transpose(back, forward),
  'alt+t': transpose(wordBack, wordForward),
  'alt+u': changeWord((word) => word.toUpperCase()),
  'alt+l': changeWord((word) => word.toLowerCase()),
  'alt+c': changeWord((word) => word.toLowerCase().replace(/\p{L}/u, (first) => first.toUpperCase())),
};
