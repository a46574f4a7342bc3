// Splits text into words, for the index, for queries and for highlights alike. SQLite's own tokenizers take a run
// of Chinese for one word, or find nothing shorter than three characters, so here each character is a word.
import type { Highlighted } from '../../../contracts/session-search.ts';
import { escapeRegExp } from '../../../util/text.ts';

/** Scripts without spaces: Thai, Lao, Myanmar, Khmer, kana and Han. Hangul too, which joins particles to words. */
const UNSPACED = String.raw`\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3007\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff`;
/** Punctuation, symbols and emoji. Unicode's own classes would take milliseconds to compile. */
const SEPARATORS = String.raw`\0-/:-@[-\x60{-\xbf\xd7\xf7\u060c\u061b\u061f\u0964\u0965\u2000-\u2bff\u2e00-\u2e7f\u3000-\u3004\u3008-\u303f\u30fb\ufe00-\ufe6f\uff00-\uff65\ufffd`;
const LETTER = String.raw`[^${UNSPACED}${SEPARATORS}\ud800-\udfff]`;
const RARE_HAN = String.raw`[\ud840-\ud8bf][\udc00-\udfff]`;
/* eslint-disable no-misleading-character-class -- The classes list single code units, marks among them. */
const WORD = new RegExp(`[${UNSPACED}]|${RARE_HAN}|${LETTER}+`, 'g');
const IS_LETTER = new RegExp(LETTER);
/* eslint-enable no-misleading-character-class */

/** Drops case, accents and full width. Each character keeps its place, so that a match can be shown in the original. */
const fold = (text: string): string =>
  text
    .replace(/[\xc0-\u024f\u0370-\u04ff\u1e00-\u1fff\uff01-\uff5e]/g, (letter) =>
      letter.normalize('NFKD').charAt(0),
    )
    .toLowerCase()
    .replaceAll('ς', 'σ');

const wordsOf = (text: string): string[] => fold(text).match(WORD) ?? [];

/** What the index holds of a text: its words, and then the later parts of names such as `applyDiscount`. */
export const indexedForm = (text: string): string =>
  wordsOf(`${text} ${text.match(/(?<=[a-z\d])[A-Z][a-z\d]+/g)?.join(' ') ?? ''}`).join(' ');

/** One of the parts of a query that spaces divide. Its words must follow one another. */
export interface Term {
  /** In FTS5's syntax. A term without words, such as an arrow or an emoji, has none. */
  phrase?: string;
  text: string;
  pattern: string;
}

function termOf(text: string): Term {
  const words = wordsOf(text);
  if (words.length === 0) return { text, pattern: escapeRegExp(fold(text)) };
  const isOpenEnded = IS_LETTER.test(words.at(-1) ?? '');
  // A word holds no quote and nothing else that FTS5 or a regular expression would read as syntax.
  return {
    text,
    phrase: `"${words.join(' ')}"${isOpenEnded ? '*' : ''}`,
    pattern: words.join(`[${SEPARATORS}]*`),
  };
}

/** Stray punctuation beside words is passed over. */
export function termsOf(query: string): Term[] {
  const terms = [...new Set(query.normalize().toWellFormed().match(/\S+/g))].map(termOf);
  return terms.some(({ phrase }) => phrase) ? terms.filter(({ phrase }) => phrase) : terms;
}

export type FindSpans = ReturnType<typeof spanFinder>;

/** Gives a function that finds the matches which start a word, or a part of a name. */
export function spanFinder(terms: readonly Term[]) {
  const patterns = terms.map(({ pattern }) => pattern).sort((a, b) => b.length - a.length);
  const anyTerm = new RegExp(patterns.join('|'), 'g');
  return function* (text: string): Generator<[start: number, end: number]> {
    for (const { index, 0: found } of terms.length > 0 ? fold(text).matchAll(anyTerm) : []) {
      const [before, first] = [text.charAt(index - 1), text.charAt(index)];
      const isInside =
        IS_LETTER.test(before) && IS_LETTER.test(first) && !/[a-z\d][A-Z]/.test(before + first);
      if (!isInside) yield [index, index + found.length];
    }
  };
}

export function highlight(text: string, spansIn: FindSpans): Highlighted {
  const cuts = [0, ...[...spansIn(text)].flat()];
  return cuts
    .map((start, at) => ({
      text: text.slice(start, cuts[at + 1]),
      ...(at % 2 === 1 && { isMatch: true as const }),
    }))
    .filter((piece) => piece.text);
}
