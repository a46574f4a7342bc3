import { Text } from 'ink';
import stringWidth from 'string-width';
import { oneLine } from '../../view/inert.ts';
import { clip } from '../text/rows.ts';
import { usePen, windowStart } from './pen.ts';

interface Props {
  entries: readonly { label: string; detail: string }[];
  selected: number;
  height: number;
}

/** Two columns that scroll with the selection. The details give way only once the labels are down to half. */
export function List({ entries, selected, height }: Props) {
  const { theme, columns } = usePen();
  const first = windowStart(selected, entries.length, height);
  const shown = entries
    .slice(first, first + height)
    .map(({ label, detail }) => ({ label: oneLine(label), detail: oneLine(detail) }));
  const widest = (part: 'label' | 'detail') => Math.max(0, ...shown.map((entry) => stringWidth(entry[part])));
  const width = Math.min(widest('label'), Math.max(columns >> 1, columns - widest('detail') - 5));
  return shown.map(({ label, detail }, offset) => {
    const cell = clip(label, width);
    const start = first + offset === selected ? theme.accent(`▸ ${cell}`) : `  ${cell}`;
    const gap = ' '.repeat(Math.max(0, width - stringWidth(cell)) + 3);
    return <Text key={offset}>{clip(start + gap + theme.muted(detail), columns)}</Text>;
  });
}
