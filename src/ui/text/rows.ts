// Turns lines into rows: coloured strings that fit the window, measured in cells.
import stringWidth from 'string-width';
import wrapAnsi, { type Options } from 'wrap-ansi';
import { oneLine } from '../../view/inert.ts';
import type { Line, Span } from '../../view/line.ts';
import { glyphs, manner, own } from '../../view/wording.ts';
import type { Paint, Theme } from '../theme.ts';
import { graphemes } from './graphemes.ts';

/** What drawing depends on. */
export interface Pen {
  theme: Theme;
  columns: number;
}

/** Two cells hold any character. */
const LEAST_COLUMNS = 2;
/** A path that is shorter says too little, so the line wraps instead. */
const LEAST_PATH = 20;
const PARAGRAPH_LENGTH = 1000;

export const narrower = (pen: Pen, by: number): Pen => ({ ...pen, columns: pen.columns - by });

const ellipsis = () => glyphs('…');
const fits = (text: string, columns: number) => !/[\t\n]/.test(text) && stringWidth(text) <= columns;

/** A colour may end between a digit and the marks that make it a keycap, and the parts measure less than the whole. */
const withWholeEmoji = (text: string) => text.replace(/((?:\x1b\[[\d;]*m)+)((?:\ufe0f|\u20e3)+)/g, '$2$1');

const wrapper = (options: Options) => (text: string, columns: number) =>
  fits(text, columns)
    ? [text]
    : wrapAnsi(withWholeEmoji(text), Math.max(LEAST_COLUMNS, columns), options).split('\n');

/** Wraps prose between words. */
export const wrapWords = wrapper({ hard: true });
/** Wraps at the edge and keeps every space, as a terminal does. */
export const wrapExactly = wrapper({ hard: true, wordWrap: false, trim: false });
/** Wraps between words and keeps the indentation, so that a number or a name is not cut in two. */
export const wrapAtSpaces = wrapper({ hard: true, trim: false });

export const clip = (text: string, columns: number): string =>
  fits(text, columns) ? text : (wrapExactly(text, columns - ellipsis().length)[0] ?? '') + ellipsis();

/** The end of a path says more than its start, so it keeps two thirds. */
export function clipMiddle(text: string, columns: number): string {
  if (fits(text, columns)) return text;
  const characters = graphemes(text);
  const fitting = (from: readonly string[], room: number) =>
    from.filter((character) => (room -= stringWidth(character)) >= 0);
  const head = fitting(characters, Math.floor(columns / 3)).join('');
  const tail = fitting(characters.reverse(), columns - stringWidth(head) - ellipsis().length);
  return `${head}${ellipsis()}${tail.reverse().join('')}`;
}

/** A lone path gives way to the rest of its line. Several may each take a row. */
function withFittedPaths(spans: readonly Span[], room: number): readonly Span[] {
  const others = spans.filter(({ isPath }) => !isPath);
  if (others.length === spans.length) return spans;
  const taken = spans.length - others.length > 1 ? 1 : stringWidth(others.map(({ text }) => text).join(''));
  const width = Math.max(Math.min(LEAST_PATH, room), room - taken);
  return spans.map((each) => {
    if (!each.isPath || fits(each.text, width)) return each;
    const path = clipMiddle(each.text.trimEnd(), width);
    return { ...each, text: path + ' '.repeat(Math.max(0, width - stringWidth(path))) };
  });
}

/** The keys under a dialog, joined with dots. They wrap between two, but never inside one. */
export function keyRows(parts: readonly string[], { theme, columns }: Pen): string[] {
  const rows: string[] = [];
  for (const part of parts.map((each) => own(oneLine(each)))) {
    const joined = `${rows.at(-1) ?? ''} ${glyphs('·')} ${part}`;
    if (rows.length > 0 && stringWidth(joined) <= columns) rows.splice(-1, 1, joined);
    else rows.push(clip(part, columns));
  }
  return rows.map((row) => theme.muted(row));
}

/** Puts `gutter` before the first row, and as many spaces before the others. */
export function hang(gutter: string, rows: readonly string[]): string[] {
  const indent = ' '.repeat(stringWidth(gutter));
  return rows.map((row, index) => (index === 0 ? gutter + row : row && indent + row).trimEnd());
}

/** dsh's own words, indented. */
export const paragraph = (text: string, { columns }: Pen, paint: Paint = String): string[] =>
  hang('  ', wrapWords(own(oneLine(text, PARAGRAPH_LENGTH)), columns - 2)).map((row) => paint(row));

const WRAPS = { exact: wrapExactly, spaced: wrapAtSpaces };

export function rowsOf(lines: readonly Line[], { theme, columns }: Pen): string[] {
  const paint = ({ text, tone }: Span) => (tone ? theme[tone](text) : text);
  return lines.flatMap((line) => {
    const { overflow, gutter: mark } = line;
    const gutter = { ...mark, text: own(manner.isSpoken ? (mark.spoken ?? mark.text) : mark.text) };
    const spans = line.spans.map((each) => (each.isOwn ? { ...each, text: own(each.text) } : each));
    const room = columns - stringWidth(gutter.text);
    const text = withFittedPaths(spans, room).map(paint).join('');
    if (overflow === 'clip') return hang(paint(gutter), [clip(text, room)]);
    return hang(paint(gutter), (overflow ? WRAPS[overflow] : wrapWords)(text, room));
  });
}
