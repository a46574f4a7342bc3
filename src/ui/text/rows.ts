// Turns lines into rows: coloured strings that fit the window, measured in cells.
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import type { Line, Span } from '../../view/line.ts';
import type { Theme } from '../theme.ts';

/** What drawing depends on. */
export interface Pen {
  theme: Theme;
  columns: number;
}

/** Two cells hold any character. */
const LEAST_COLUMNS = 2;

const fits = (text: string, columns: number) => !/[\t\n]/.test(text) && stringWidth(text) <= columns;

/** Wraps prose between words. */
export const wrapWords = (text: string, columns: number): string[] =>
  fits(text, columns) ? [text] : wrapAnsi(text, Math.max(LEAST_COLUMNS, columns), { hard: true }).split('\n');

/** Wraps at the edge and keeps every space, as a terminal does. */
export const wrapExactly = (text: string, columns: number): string[] =>
  fits(text, columns)
    ? [text]
    : wrapAnsi(text, Math.max(LEAST_COLUMNS, columns), { hard: true, wordWrap: false, trim: false }).split(
        '\n',
      );

export const clip = (text: string, columns: number): string =>
  fits(text, columns) ? text : `${wrapExactly(text, columns - 1)[0] ?? ''}…`;

/** Puts `gutter` before the first row, and as many spaces before the others. */
export function hang(gutter: string, rows: readonly string[]): string[] {
  const indent = ' '.repeat(stringWidth(gutter));
  return rows.map((row, index) => (index === 0 ? gutter + row : row && indent + row).trimEnd());
}

export function rowsOf(lines: readonly Line[], { theme, columns }: Pen): string[] {
  const paint = ({ text, tone }: Span) => (tone ? theme[tone](text) : text);
  return lines.flatMap(({ gutter, spans, overflow }) => {
    const text = spans.map(paint).join('');
    const room = columns - stringWidth(gutter.text);
    if (overflow === 'clip') return hang(paint(gutter), [clip(text, room)]);
    return hang(paint(gutter), (overflow === 'exact' ? wrapExactly : wrapWords)(text, room));
  });
}
