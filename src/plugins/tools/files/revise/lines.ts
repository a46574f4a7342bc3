// The model never sees a CR, and may not see other small things, so a line that it leaves as it was keeps the
// file's own bytes.
import { commonEnds } from '../../../../util/text.ts';

export interface Line {
  text: string;
  /** Empty for the last line. */
  ending: string;
}

export const linesOf = (text: string): Line[] =>
  text.split('\n').map((piece, index, { length }) => {
    if (index === length - 1) return { text: piece, ending: '' };
    return piece.endsWith('\r')
      ? { text: piece.slice(0, -1), ending: '\r\n' }
      : { text: piece, ending: '\n' };
  });

export const splitLines = (text: string): string[] => text.split(/\r?\n/);

export function usualEnding(text: string): string {
  let lead = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) {
    lead += text[at - 1] === '\r' ? 1 : -1;
  }
  return lead > 0 ? '\r\n' : '\n';
}

/** For each line of `after`, the index of the line of `before` that it repeats. */
export function originsOf(before: readonly string[], after: readonly string[]): (number | undefined)[] {
  const [head, tail] = commonEnds(before, after);
  const unused = new Map<string, number[]>();
  for (let index = before.length - tail - 1; index >= head; index--) {
    const line = before[index] ?? '';
    const indexes = unused.get(line) ?? [];
    indexes.push(index);
    unused.set(line, indexes);
  }
  return after.map((line, index) => {
    if (index < head) return index;
    return index >= after.length - tail ? index + before.length - after.length : unused.get(line)?.pop();
  });
}

/** Joins `wanted`, taking each line that has an origin from `found`. A new line ends like the one it displaces. */
export function mergeLines(
  found: readonly Line[],
  wanted: readonly string[],
  origins: readonly (number | undefined)[],
  usual: string,
  adapt: (changed: string, displaced: string) => string = (changed) => changed,
): string {
  let position = -1;
  const merged = wanted.map((text, index) => {
    const origin = origins[index];
    position = origin ?? position + 1;
    const counterpart = found[position];
    const ending = index === wanted.length - 1 ? '' : counterpart?.ending || usual;
    return (
      (origin === undefined ? adapt(text, counterpart?.text ?? '') : (counterpart?.text ?? text)) + ending
    );
  });
  return merged.join('');
}

/** Gives `content` the line endings of the text that it replaces, unless it spells out CRLF itself. */
export function rewrite(original: string, content: string): string {
  if (content.includes('\r\n') || !original.includes('\r\n')) return content;
  if (!/(?<!\r)\n/.test(original)) return content.replaceAll('\n', '\r\n');
  const wanted = content.split('\n');
  return mergeLines(
    linesOf(original),
    wanted,
    originsOf(splitLines(original), wanted),
    usualEnding(original),
  );
}

/** At most `length` characters. A word that would be cut is left out, since half a secret is not recognised. */
export function startOf(text: string, length: number): string {
  if (text.length <= length) return text;
  let end = length;
  while (/[\w+/.~%-]/.test(text.charAt(end - 1))) end--;
  return `${text.slice(0, end).toWellFormed()}…`;
}
