// Splices a replacement into the original text, so that nothing outside a match can change.
import { DshError } from '../../../../util/errors.ts';
import { plainPunctuation } from '../punctuation.ts';
import type { TextFile } from './codec.ts';
import { reindent } from './indent.ts';
import { commonEnds } from '../../../../util/text.ts';
import { linesOf, mergeLines, originsOf, splitLines, startOf, usualEnding } from './lines.ts';
import { firstDifference, MATCHERS, type Span } from './match.ts';

export interface Edit {
  old_string: string;
  new_string: string;
  replace_all: boolean;
}

const MAX_LINES_NAMED = 10;
const MAX_MATCHES = 100_000;
const MAX_ADDED_CHARACTERS = 32_000_000;

const tooLarge = (problem: string) => new DshError('FS_TOO_LARGE', `${problem}. Change it with a command.`);

const withLf = (text: string) => text.replaceAll('\r\n', '\n');

/** A loose match that is far longer than what was sought is something else. */
const isOversized = ({ start, end }: Span, sought: string) => end - start > 4 * sought.length + 500;

function ambiguity(path: string, text: string, spans: readonly Span[]): DshError {
  const numbers = spans.slice(0, MAX_LINES_NAMED).map(({ start }) => text.slice(0, start).split('\n').length);
  const lines = [...new Set(numbers)].join(', ') + (spans.length > MAX_LINES_NAMED ? ' and more' : '');
  const message = `old_string occurs more than once in ${path} (line ${lines}). Add surrounding lines to single one out, or set replace_all.`;
  return new DshError('FS_AMBIGUOUS_EDIT', message);
}

/** The places to replace in a text with LF endings, by the strictest matcher that finds any. */
function locate(path: string, text: string, sought: string, all: boolean) {
  for (const matcher of sought.trim() === '' ? MATCHERS.slice(0, 1) : MATCHERS) {
    const spans: Span[] = [];
    for (const span of matcher.find(text, sought, all)) {
      const overlaps = span.start < (spans.at(-1)?.end ?? 0);
      if (!isOversized(span, sought) && !(all && overlaps)) spans.push(span);
      if (!all && spans.length > MAX_LINES_NAMED) break;
      if (spans.length > MAX_MATCHES) throw tooLarge(`old_string occurs over 100,000 times in ${path}`);
    }
    if (!all && spans.length > 1) throw ambiguity(path, text, spans);
    if (spans.length > 0) return { ...matcher, spans };
  }
  const hint =
    firstDifference(text, sought) ?? 'Read the file, and copy the text exactly, without line numbers.';
  throw new DshError('FS_EDIT_NOT_FOUND', `old_string was not found in ${path}. ${hint}`);
}

/** Turns rising offsets in `withLf(text)` into offsets in `text`. One that is at a line break stays before its CR. */
function offsetsIn(text: string): (offset: number) => number {
  let dropped = 0;
  let next = text.indexOf('\r\n');
  return (offset) => {
    while (next !== -1 && next - dropped < offset) {
      dropped++;
      next = text.indexOf('\r\n', next + 2);
    }
    return offset + dropped;
  };
}

/** The start and the end that a changed line shares with the file's keep the file's own quotes and dashes. */
function keepPunctuation(changed: string, displaced: string): string {
  const [head, tail] = commonEnds(plainPunctuation(displaced).split(''), changed.split(''));
  return (
    displaced.slice(0, head) +
    changed.slice(head, changed.length - tail) +
    displaced.slice(displaced.length - tail)
  );
}

/** With only part of a line's indentation sent, there is no telling how deep the new lines are meant to be. */
function refusePartialIndent(
  path: string,
  text: string,
  { start }: Span,
  { old_string, new_string }: Edit,
): void {
  const addsLines = !old_string.trimEnd().includes('\n') && new_string.trimEnd().includes('\n');
  if (!addsLines || !/^[ \t]+\S/.test(old_string)) return;
  let from = start;
  while (text[from - 1] === ' ' || text[from - 1] === '\t') from--;
  const skipped = text.slice(from, start);
  if (!skipped || (from > 0 && text[from - 1] !== '\n')) return;
  const line = JSON.stringify(skipped + old_string.slice(0, 200));
  throw new DshError(
    'FS_EDIT_NOT_FOUND',
    `old_string has less indentation than its line in ${path}, which starts ${line}. Send all of it.`,
  );
}

export function applyEdit(
  path: string,
  { text: original, checkStart }: TextFile,
  edit: Edit,
): { text: string; note?: string } {
  if (!edit.old_string.isWellFormed())
    throw new DshError('INVALID_ARGS', 'old_string holds half a character.');
  const [sent, wanted] = [splitLines(edit.old_string), splitLines(edit.new_string)];
  const searched = withLf(original);
  const { spans, ignoring, isTypographic } = locate(
    path,
    searched,
    withLf(edit.old_string),
    edit.replace_all,
  );
  if (spans.length * edit.new_string.length > MAX_ADDED_CHARACTERS)
    throw tooLarge(`The edit would put over 32 million characters into ${path}`);
  const origins = originsOf(sent, wanted);
  const usual = usualEnding(original);

  function replacementFor(match: string): string {
    const lines = ignoring ? reindent(sent, splitLines(match), wanted) : wanted;
    if (lines)
      return mergeLines(linesOf(match), lines, origins, usual, isTypographic ? keepPunctuation : undefined);
    const message = `old_string matches ${path} only with its lines indented differently. The file has:\n${startOf(match, 2000)}`;
    throw new DshError('FS_EDIT_NOT_FOUND', message);
  }

  const inOriginal = offsetsIn(original);
  let [text, copied] = ['', 0];
  for (const span of spans) {
    refusePartialIndent(path, searched, span, edit);
    checkStart?.(searched, span.start);
    const [start, end] = [inOriginal(span.start), inOriginal(span.end)];
    text += original.slice(copied, start) + replacementFor(original.slice(start, end));
    copied = end;
  }
  text += original.slice(copied);
  if (text === original) {
    throw new DshError(
      'FS_NO_CHANGE',
      `The edit would leave ${path} as it is. new_string must differ from the text there.`,
    );
  }
  return { text, note: ignoring && `old_string matched only when ignoring ${ignoring}.` };
}
