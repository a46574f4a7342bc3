import { stripVTControlCharacters } from 'node:util';
import { decodeText } from './encoding.ts';
import { readBytes } from './files.ts';

export const readText = (path: string): string => decodeText(readBytes(path));

/** The YAML library does not end a line at a lone CR, so a first comment would hide the whole file. */
export const withoutLoneCr = (text: string): string => text.replace(/\r(?!\n)/g, '\n');

/** As the classic Mac OS did, and Excel's "CSV (Macintosh)" still does. */
export const endsLinesInCr = (text: string): boolean => !text.includes('\n') && /\r./.test(text);

export const plural = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : /(?:s|ch)$/.test(noun) ? 'es' : 's'}`;

/** Drops escape sequences and every control character but line feed and tab, so that text cannot drive a terminal. */
export const stripControls = (text: string): string =>
  stripVTControlCharacters(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, '');

/** The first line that has text, in at most `length` characters. */
export function firstLine(text: string, length: number): string {
  const [line = ''] = text.trim().split(/\r?\n/, 1);
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}

const isContinuation = (byte = 0): boolean => byte >> 6 === 0b10;

/** The first `limit` bytes or fewer, ending at a whole character. */
export function headOf(bytes: Buffer, limit: number): string {
  let end = Math.min(limit, bytes.length);
  while (end > 0 && limit - end < 3 && isContinuation(bytes[end])) end--;
  return bytes.toString('utf8', 0, end);
}

/** The last `limit` bytes or fewer, starting at a whole character. */
export function tailOf(bytes: Buffer, limit: number): string {
  const cut = Math.max(0, bytes.length - limit);
  let start = cut;
  while (start - cut < 3 && isContinuation(bytes[start])) start++;
  return bytes.toString('utf8', start);
}

/** Puts each piece of text on a line of its own, and skips the absent ones. */
export const joinSections = (...sections: (string | false | undefined)[]): string =>
  sections.reduce<string>(
    (text, section) => (section ? text + (text === '' || text.endsWith('\n') ? '' : '\n') + section : text),
    '',
  );

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A last line without a line ending counts too. */
export function countLines(text: string, ending = '\n'): number {
  let count = 0;
  for (let at = 0; at < text.length; at = text.indexOf(ending, at) + 1 || text.length) count++;
  return count;
}

/** How many lines the two lists share at their start, and how many more at their end. */
export function commonEnds(
  before: readonly string[],
  after: readonly string[],
): [head: number, tail: number] {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [head, tail];
}

/** A Markdown code block that nothing in `text` can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** A long list of names reads better as text. */
export const wordsIn = (text: string): string[] => text.trim().split(/\s+/);
