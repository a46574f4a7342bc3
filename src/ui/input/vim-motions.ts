// Where vim's motions lead, and what its text objects cover.
import {
  back,
  forward,
  isLetter,
  isSpace,
  lineEnd,
  lineStart,
  outsideMark,
  skip,
  type Draft,
  type Motion,
} from './draft.ts';

/** An operator takes the character at an `inclusive` target too, and whole lines for a `lines` one. */
export interface Target {
  caret: number;
  reach?: 'inclusive' | 'lines';
}

export interface Range {
  from: number;
  to: number;
  isLines?: boolean;
}

const BRACKETS = ['()b', '{}B', '[]', '<>'];

const isBlank = (unit: string) => unit === ' ' || unit === '\t';
const kindOf = (unit: string, isBig: boolean) =>
  isSpace(unit) ? 'space' : isBig || isLetter(unit) ? 'word' : 'sign';

/** Moves over the run of letters, of signs or of space that lies next in that direction. */
function overRun(text: string, offset: number, step: -1 | 1, isBig: boolean): number {
  const kind = kindOf(text.charAt(step < 0 ? offset - 1 : offset), isBig);
  const end = skip(text, offset, step, (unit) => kindOf(unit, isBig) === kind);
  return outsideMark(text, end, step);
}

export const firstNonBlank: Motion = (draft) => skip(draft.text, lineStart(draft), 1, isBlank);

/** Stays on the same column, as far as the line has it. */
function lineBy(step: -1 | 1, { text, caret }: Draft): number {
  const edge = step < 0 ? lineStart({ text, caret }) - 1 : lineEnd({ text, caret }) + 1;
  if (edge < 0 || edge > text.length) return caret;
  const line = { text, caret: edge };
  const column = Math.min(lineStart(line) + caret - lineStart({ text, caret }), lineEnd(line));
  return column === lineEnd(line) ? column : back({ text, caret: forward({ text, caret: column }) });
}

const STEPS: Record<string, (draft: Draft, isBig: boolean) => number> = {
  h: (draft) => Math.max(back(draft), lineStart(draft)),
  l: (draft) => Math.min(forward(draft), lineEnd(draft)),
  j: (draft) => lineBy(1, draft),
  k: (draft) => lineBy(-1, draft),
  w: ({ text, caret }, isBig) => skip(text, overRun(text, caret, 1, isBig), 1, isSpace),
  b: ({ text, caret }, isBig) => overRun(text, skip(text, caret, -1, isSpace), -1, isBig),
  e: ({ text, caret }, isBig) =>
    back({ text, caret: overRun(text, skip(text, forward({ text, caret }), 1, isSpace), 1, isBig) }),
  ge: ({ text, caret }, isBig) => {
    const start = overRun(text, forward({ text, caret }), -1, isBig);
    return back({ text, caret: skip(text, start, -1, isSpace) });
  },
  '}': ({ text, caret }) => text.indexOf('\n\n', skip(text, caret, 1, isSpace)) + 1 || text.length,
  '{': ({ text, caret }) => text.slice(0, skip(text, caret, -1, isSpace)).lastIndexOf('\n\n') + 1,
};

function repeated(step: Motion, { text, caret }: Draft, count: number): number {
  for (let next; count-- > 0 && (next = step({ text, caret })) !== caret;) caret = next;
  return caret;
}

export const linesDown = (draft: Draft, count: number): number =>
  repeated((at) => lineBy(1, at), draft, count);

/** The first `wanted` from `offset` on that no `other` on the way accounts for. */
function unmatched(text: string, offset: number, step: -1 | 1, wanted = '', other = ''): number | undefined {
  for (let depth = 0; offset >= 0 && offset < text.length; offset += step) {
    if (text[offset] === other) depth++;
    else if (text[offset] === wanted && depth-- === 0) return offset;
  }
  return undefined;
}

function matchingBracket(draft: Draft): number | undefined {
  const { text } = draft;
  const at = skip(text, draft.caret, 1, (unit) => !'()[]{}\n'.includes(unit));
  const [open, close] = BRACKETS.find((pair) => pair.includes(text[at] ?? '\n')) ?? '';
  if (!open) return undefined;
  return text[at] === open
    ? unmatched(text, at + 1, 1, close, open)
    : unmatched(text, at - 1, -1, open, close);
}

/** `key` is `f`, `F`, `t` or `T` and a character. A repeated `t` passes the character that it stopped at. */
export function find(draft: Draft, key: string, count: number, isRepeat = false): Target | undefined {
  const { text } = draft;
  const [kind = '', wanted] = [key[0], key.slice(1)];
  const step = 'ft'.includes(kind) ? 1 : -1;
  const isTill = 'tT'.includes(kind);
  let caret = draft.caret + (isTill && isRepeat ? step : 0);
  while (count-- > 0) {
    caret =
      step > 0 ? text.indexOf(wanted, caret + 1) : text.slice(0, Math.max(0, caret)).lastIndexOf(wanted);
    if (caret < lineStart(draft) || caret >= lineEnd(draft)) return undefined;
  }
  caret = outsideMark(text, caret, -1);
  if (isTill) caret = (step > 0 ? back : forward)({ text, caret });
  return { caret, reach: step > 0 ? 'inclusive' : undefined };
}

/** `count` is 0 if none was typed. */
export function targetOf(draft: Draft, key: string, count: number): Target | undefined {
  const { text } = draft;
  const name = /^(?:[WBE]|gE)$/.test(key) ? key.toLowerCase() : key;
  const step = STEPS[name];
  if (step) {
    const caret = repeated((at) => step(at, name !== key), draft, count || 1);
    if (key === 'j' || key === 'k') return caret === draft.caret ? undefined : { caret, reach: 'lines' };
    return { caret, reach: name.endsWith('e') ? 'inclusive' : undefined };
  }
  if (key === '0') return { caret: lineStart(draft) };
  if (key === '^') return { caret: firstNonBlank(draft) };
  if (key === '$') return { caret: lineEnd({ text, caret: linesDown(draft, count - 1) }) };
  if (key === 'gg' || key === 'G') {
    const line = key === 'G' && !count ? text.length : linesDown({ text, caret: 0 }, count - 1);
    return { caret: firstNonBlank({ text, caret: line }), reach: 'lines' };
  }
  const caret = key === '%' ? matchingBracket(draft) : undefined;
  return caret === undefined ? undefined : { caret, reach: 'inclusive' };
}

/** With the blanks after it, or else those before it. */
function withBlanks(text: string, { from, to }: Range): Range {
  const end = skip(text, to, 1, isBlank);
  return end > to ? { from, to: end } : { from: skip(text, from, -1, isBlank), to };
}

function wordObject(draft: Draft, isAround: boolean, isBig: boolean, count: number): Range {
  const { text, caret } = draft;
  const from = Math.max(lineStart(draft), overRun(text, forward(draft), -1, isBig));
  const overWord: Motion = (at) =>
    overRun(text, isAround ? skip(text, at.caret, 1, isBlank) : at.caret, 1, isBig);
  const range = { from, to: Math.min(lineEnd(draft), repeated(overWord, draft, count)) };
  return isAround && !isBlank(text.charAt(caret)) ? withBlanks(text, range) : range;
}

/** The quoted text that the caret is in, or the next in its line. */
function quoted(draft: Draft, quote: string): Range | undefined {
  const start = lineStart(draft);
  const line = draft.text.slice(start, lineEnd(draft));
  const pattern = new RegExp(`${quote}(?:\\\\.|[^\\\\${quote}])*${quote}`, 'g');
  for (const { 0: found, index } of line.matchAll(pattern))
    if (start + index + found.length > draft.caret)
      return { from: start + index, to: start + index + found.length };
  return undefined;
}

/** The brackets around the caret, or else the next pair. */
function bracketed({ text, caret }: Draft, [open = '', close]: string, count: number): Range | undefined {
  let from =
    unmatched(text, caret - Number(text[caret] === close), -1, open, close) ?? text.indexOf(open, caret);
  while (--count > 0 && from >= 0) from = unmatched(text, from - 1, -1, open, close) ?? -1;
  const last = from < 0 ? undefined : unmatched(text, from + 1, 1, close, open);
  return last === undefined ? undefined : { from, to: last + 1 };
}

/** `key` is `i` or `a`, and the object's character. */
export function objectAt(draft: Draft, [side, name = '']: string, count: number): Range | undefined {
  const { text, caret } = draft;
  if (name === 'w' || name === 'W') return wordObject(draft, side === 'a', name === 'W', count);
  if (name === 'p') {
    const [before, after] = [text.slice(0, caret).lastIndexOf('\n\n'), text.indexOf('\n\n', caret)];
    const to = after < 0 ? text.length : after + Number(side === 'a');
    return { from: before < 0 ? 0 : before + 2, to, isLines: true };
  }
  const pair = BRACKETS.find((each) => each.includes(name));
  const whole = pair ? bracketed(draft, pair, count) : '"\'`'.includes(name) && quoted(draft, name);
  if (!whole) return undefined;
  if (side === 'i') return { from: whole.from + 1, to: whole.to - 1 };
  return pair ? whole : withBlanks(text, whole);
}
