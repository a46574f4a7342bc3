// Finds the text that an edit means. Each way of looking is looser than the one before, and none guesses from
// similarity. All of them work on text with LF endings, in time that is linear in the file.
import { plainPunctuation } from '../punctuation.ts';
import { startOf } from './lines.ts';

export interface Span {
  start: number;
  end: number;
}

interface Matcher {
  /** What it overlooks. */
  ignoring?: string;
  isTypographic?: boolean;
  /** The matches in order. Unless they are to be `apart`, overlapping ones are included. */
  find(text: string, sought: string, apart: boolean): Iterable<Span>;
}

/** Matches that are apart may still have `shared` characters in common. */
function* occurrences(text: string, sought: string, apart: boolean, shared = 0): Iterable<Span> {
  const step = apart ? sought.length - shared : 1;
  for (let start = text.indexOf(sought); start !== -1; start = text.indexOf(sought, start + step)) {
    yield { start, end: start + sought.length };
  }
}

/** Whitespace is overlooked only around whole lines, or `a ` would match the start of `ab`. */
const wholeLines = (key: (line: string) => string): Matcher['find'] =>
  function* (text, sought, apart) {
    const [opensWithBreak, closesWithBreak] = [sought.startsWith('\n'), sought.endsWith('\n')];
    const wanted = sought.slice(Number(opensWithBreak), closesWithBreak ? -1 : undefined).split('\n');
    const lines = text.split('\n');
    const keys = lines.map(key);
    let [line, keyOffset, offset] = [0, 0, 0];
    for (const hit of occurrences(`\n${keys.join('\n')}\n`, `\n${wanted.map(key).join('\n')}\n`, apart, 1)) {
      for (; keyOffset < hit.start; line++) {
        keyOffset += (keys[line]?.length ?? 0) + 1;
        offset += (lines[line]?.length ?? 0) + 1;
      }
      const { length } = lines.slice(line, line + wanted.length).join('\n');
      const span = { start: offset - Number(opensWithBreak), end: offset + length + Number(closesWithBreak) };
      if (span.start >= 0 && span.end <= text.length) yield span;
    }
  };

export const MATCHERS: readonly Matcher[] = [
  { find: occurrences },
  { ignoring: 'trailing whitespace', find: wholeLines((line) => line.trimEnd()) },
  { ignoring: 'indentation', find: wholeLines((line) => line.trim()) },
  {
    ignoring: 'typographic punctuation',
    isTypographic: true,
    find: (text, sought, apart) => occurrences(plainPunctuation(text), plainPunctuation(sought), apart),
  },
  {
    ignoring: 'indentation and typographic punctuation',
    isTypographic: true,
    find: wholeLines((line) => plainPunctuation(line).trim()),
  },
];

/** Says where the file parts from `sought`, if the first line of `sought` is enough to tell. */
export function firstDifference(text: string, sought: string): string | undefined {
  const lines = text.split('\n');
  const wanted = sought.trim().split('\n');
  const opens = (line: string) => line.trim() === wanted[0]?.trim();
  const start = lines.findIndex(opens);
  if (start === -1 || start !== lines.findLastIndex(opens)) return undefined;
  const step = wanted.findIndex((line, index) => line.trim() !== lines[start + index]?.trim());
  const actual = lines[start + step];
  if (step === -1 || actual === undefined) return undefined;
  return `It starts like line ${start + 1}, but line ${start + step + 1} is ${JSON.stringify(startOf(actual, 200))}.`;
}
