// Lists that scroll with their selection.
import stringWidth from 'string-width';
import type { Highlighted, PickerEntry } from '../../contracts/picker.ts';
import { inert, oneLine } from '../../view/inert.ts';
import { glyphs, own } from '../../view/wording.ts';
import { clip, type Pen } from './rows.ts';

const GAP = '   ';

/** At most `size` entries, with the one at `index` as near to their middle as it can be. */
export function windowOf<Entry>(entries: readonly Entry[], index: number, size: number): Entry[] {
  const first = Math.max(0, Math.min(index - (size >> 1), entries.length - size));
  return entries.slice(first, first + size);
}

export const padded = (text: string, width: number): string =>
  text + ' '.repeat(Math.max(0, width - stringWidth(text)));

export const widest = (texts: readonly string[]): number =>
  texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);

export function highlighted(line: string | Highlighted, { theme }: Pen): string {
  if (typeof line === 'string') return oneLine(line);
  return line
    .map(({ text, isMatch }) => (isMatch ? theme.match : String)(inert(text).replace(/\s+/g, ' ')))
    .join('');
}

/** The details give way only once the labels are down to half. */
export function listRows(
  entries: readonly Omit<PickerEntry, 'id'>[],
  selected: number,
  height: number,
  pen: Pen,
): string[] {
  const { theme, columns } = pen;
  const shown = windowOf(entries, selected, height);
  const labels = shown.map(({ label }) => highlighted(label, pen));
  const cells = shown.map(({ details = [] }) => details.map((detail) => own(oneLine(detail))));
  const columnWidth = (column: number) => widest(cells.map((row) => row[column] ?? ''));
  const details = cells.map((row) =>
    row
      .map((cell, column) => padded(cell, columnWidth(column)))
      .filter(Boolean)
      .join(GAP)
      .trimEnd(),
  );
  const width = Math.min(widest(labels), Math.max(columns >> 1, columns - widest(details) - 5));
  return labels.map((label, offset) => {
    const cell = clip(label, width);
    const start = shown[offset] === entries[selected] ? theme.accent(glyphs('▸ ') + cell) : `  ${cell}`;
    const detail = details[offset];
    return clip(detail ? padded(start, width + 2) + GAP + theme.muted(detail) : start, columns);
  });
}
