// The rows near the caret. No others are wrapped, so a key costs the same in a draft of any size.
import stringWidth from 'string-width';
import { graphemes } from '../text/graphemes.ts';
import { lineEnd, lineStart, outsideMark, type Draft } from './draft.ts';

interface DraftRow {
  start: number;
  text: string;
}

/** A longer line is wrapped in pieces of about this length, each of which starts a row. */
const PIECE = 1500;
const MOST = { widths: 10_000, pieces: 64 };
const widths = new Map<string, number>();
/** Outside the Latin script, wrapping a piece takes milliseconds, and a key changes few of them. */
const kept = new Map<string, DraftRow[]>();

function widthOf(character: string): number {
  if (widths.size > MOST.widths) widths.clear();
  const width = widths.get(character) ?? stringWidth(character);
  widths.set(character, width);
  return width;
}

/** Wraps between words where it can, dropping nothing, so that every offset has its place in a row. */
function draftRows(text: string, columns: number): DraftRow[] {
  let row = { start: 0, text: '' };
  let width = 0;
  const rows = [row];
  for (const character of graphemes(text.replaceAll('\t', ' '))) {
    if (character === '\n') {
      rows.push((row = { start: row.start + row.text.length + 1, text: '' }));
      width = 0;
      continue;
    }
    const cells = widthOf(character);
    while (row.text && width + cells > columns) {
      const kept = row.text.lastIndexOf(' ') + 1 || row.text.length;
      const next = { start: row.start + kept, text: row.text.slice(kept) };
      row.text = row.text.slice(0, kept);
      rows.push((row = next));
      width = graphemes(row.text).reduce((sum, each) => sum + widthOf(each), 0);
    }
    row.text += character;
    width += cells;
  }
  return rows;
}

function wrap(piece: string, columns: number, start: number): DraftRow[] {
  const key = `${columns} ${piece}`;
  const rows = kept.get(key) ?? draftRows(piece, columns);
  if (kept.size > MOST.pieces) kept.clear();
  kept.set(key, rows);
  return rows.map((row) => ({ ...row, start: start + row.start }));
}

/** The line, or the piece of a long one, that holds an offset. `next` is where the following one starts. */
function pieceAt(text: string, caret: number, columns: number) {
  const [first, last] = [lineStart({ text, caret }), lineEnd({ text, caret })];
  const size = columns * Math.ceil(PIECE / columns);
  const edge = (offset: number) =>
    offset >= last ? last : offset - Number(/[\udc00-\udfff]/.test(text.charAt(offset)));
  let from = first + size * Math.floor(Math.max(0, Math.min(caret, last - 1) - first) / size);
  if (from + size < last && edge(from + size) <= caret) from += size;
  const [start, end] = [edge(from), edge(from + size)];
  return { start, next: end === last ? end + 1 : end, rows: wrap(text.slice(start, end), columns, start) };
}

/** The caret's row, which is at `index`, and at least `reach` rows on each side as far as the draft has them. */
export function rowsAround({ text, caret }: Draft, columns: number, reach: number) {
  const own = pieceAt(text, caret, columns);
  const rows = own.rows;
  let { start, next } = own;
  let index = rows.findLastIndex((row) => row.start <= caret);
  while (index < reach && start > 0) {
    const before = pieceAt(text, start - 1, columns);
    rows.unshift(...before.rows);
    index += before.rows.length;
    ({ start } = before);
  }
  while (rows.length - index <= reach && next <= text.length) {
    const after = pieceAt(text, next, columns);
    rows.push(...after.rows);
    ({ next } = after);
  }
  return { rows, index };
}

/** The caret one row up or down, or `undefined` if there is no such row. */
export function moveByRow(draft: Draft, columns: number, direction: -1 | 1): Draft | undefined {
  const { text, caret } = draft;
  const { rows, index } = rowsAround(draft, columns, 2);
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
  return { text, caret: outsideMark(text, target, direction) };
}
