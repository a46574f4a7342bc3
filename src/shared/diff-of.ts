// Compares two texts, for a card or the pager.
import { structuredPatch } from 'diff';
import type { CardBody, DiffHunk } from '../contracts/card.ts';
import { countLines } from '../util/text.ts';

export type Diff = Extract<CardBody, { kind: 'diff' }>;

const CONTEXT_LINES = 3;
const TIMEOUT_MS = 200;
const MOST_LINES = 200_000;

const signCount = (hunks: readonly DiffHunk[], sign: string) =>
  hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line.startsWith(sign)).length, 0);

/** One side of a change that was not compared. */
function wholly(sign: string, text: string, count: number): string[] {
  const lines = text.split('\n', Math.min(count, MOST_LINES)).map((line) => sign + line);
  return count > MOST_LINES ? [...lines, `${sign}(${count - MOST_LINES} more lines)`] : lines;
}

/** A change that is too large to compare in time shows as all removed and all added. */
function compare(before: string, after: string): Pick<Diff, 'hunks' | 'added' | 'removed'> {
  const [removed, added] = [countLines(before), countLines(after)];
  const options = { context: CONTEXT_LINES, timeout: TIMEOUT_MS };
  const isComparable = [removed, added].every((count) => count > 0 && count <= MOST_LINES);
  const hunks = isComparable && structuredPatch('', '', before, after, '', '', options)?.hunks;
  if (hunks) return { hunks, added: signCount(hunks, '+'), removed: signCount(hunks, '-') };
  const lines = [...wholly('-', before, removed), ...wholly('+', after, added)];
  return { hunks: lines.length === 0 ? [] : [{ oldStart: 1, newStart: 1, lines }], added, removed };
}

/** How many characters at the start and at the end are whole lines that the texts share, less those of context. */
function sharedEnds(before: string, after: string): [head: number, tail: number] {
  const most = Math.min(before.length, after.length);
  const lineStart = (at: number) => (at > 0 ? before.lastIndexOf('\n', at - 1) + 1 : 0);
  const fromEnd = (text: string, count: number) => text.charCodeAt(text.length - 1 - count);
  let [head, tail] = [0, 0];
  while (head < most && before.charCodeAt(head) === after.charCodeAt(head)) head++;
  head = lineStart(head);
  while (head + tail < most && fromEnd(before, tail) === fromEnd(after, tail)) tail++;
  let end = before.length - tail;
  const startsLine = (text: string) => text.length === tail || text.at(-1 - tail) === '\n';
  const partial = startsLine(before) && startsLine(after) ? 0 : 1;
  for (let line = 0; line < CONTEXT_LINES + partial; line++)
    end = before.indexOf('\n', end) + 1 || before.length;
  for (let line = 0; line < CONTEXT_LINES; line++) head = lineStart(head - 1);
  return [head, before.length - end];
}

export function diffOf(path: string, oldText: string, newText: string): Diff {
  const [head, tail] = sharedEnds(oldText, newText);
  const changedPart = (text: string) => text.slice(head, text.length - tail);
  const skipped = countLines(oldText.slice(0, head));
  const { hunks, added, removed } = compare(changedPart(oldText), changedPart(newText));
  const placed = hunks.map(({ oldStart, newStart, lines }) => ({
    oldStart: oldStart + skipped,
    newStart: newStart + skipped,
    lines: lines.filter((line) => !line.startsWith('\\')).map((line) => line.replace(/\r$/, '')),
  }));
  return { kind: 'diff', path, added, removed, hunks: placed };
}
