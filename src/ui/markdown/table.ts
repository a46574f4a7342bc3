import type { Tokens } from 'marked';
import stringWidth from 'string-width';
import { glyphs, manner } from '../../view/wording.ts';
import { widest } from '../text/list.ts';
import { wrapWords, type Pen } from '../text/rows.ts';
import { paintInline } from './inline.ts';

const GAP = '  ';

const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);

/** Narrows the widest columns until all fit. Gives `undefined` if words would have to split. */
function columnWidths(columns: readonly string[][], room: number): number[] | undefined {
  const natural = columns.map(widest);
  const least = columns.map((cells) => widest(cells.flatMap((cell) => cell.split(' '))) || 1);
  for (let limit = room; limit > 0; limit--) {
    const widths = natural.map((width, index) => Math.max(Math.min(width, limit), least[index] ?? 1));
    if (sum(widths) <= room) return widths;
  }
  return undefined;
}

function pad(text: string, width: number, align?: string | null): string {
  const spare = Math.max(0, width - stringWidth(text));
  const left = align === 'right' ? spare : align === 'center' ? spare >> 1 : 0;
  return ' '.repeat(left) + text + ' '.repeat(spare - left);
}

export function renderTable(table: Tokens.Table, { theme, columns }: Pen): string[] {
  const paint = ({ tokens }: Tokens.TableCell) => paintInline(tokens, theme).replaceAll('\t', ' ');
  const header = table.header.map((cell) => theme.strong(paint(cell)));
  const body = table.rows.map((cells) => cells.map(paint));
  const widths = columnWidths(
    header.map((title, index) => [title, ...body.map((cells) => cells[index] ?? '')]),
    columns - GAP.length * (header.length - 1),
  );
  if (!widths || manner.isSpoken) {
    const records = body.map((cells) => cells.map((cell, index) => `${header[index] ?? ''}: ${cell}`));
    const lines = records.length > 0 ? records.flatMap((record) => ['', ...record]).slice(1) : header;
    return lines.flatMap((line) => wrapWords(line, columns));
  }

  const rowsOfCells = (cells: readonly string[]) => {
    const wrapped = widths.map((width, index) => wrapWords(cells[index] ?? '', width));
    return Array.from({ length: Math.max(...wrapped.map(({ length }) => length)) }, (_, row) =>
      widths
        .map((width, index) => pad(wrapped[index]?.[row] ?? '', width, table.align[index]))
        .join(GAP)
        .trimEnd(),
    );
  };
  const rule = theme.muted(widths.map((width) => glyphs('─').repeat(width)).join(GAP));
  return [...rowsOfCells(header), rule, ...body.flatMap(rowsOfCells)];
}
