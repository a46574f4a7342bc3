import { Text } from 'ink';
import stringWidth from 'string-width';
import type { StatusItem } from '../../contracts/interact.ts';
import { oneLine } from '../../view/inert.ts';
import { clip } from '../text/rows.ts';
import { usePen } from './pen.ts';

const SEPARATOR = ' · ';

/** One row. Short of room, it drops items from the right, but never an essential one. */
export function StatusLine({ items }: { items: readonly StatusItem[] }) {
  const { theme, columns } = usePen();
  const shown = items
    .map((item) => ({ ...item, text: oneLine(item.text) }))
    .sort((a, b) => a.order - b.order);
  while (stringWidth(shown.map(({ text }) => text).join(SEPARATOR)) > columns) {
    const spare = shown.findLastIndex(({ essential }) => !essential);
    if (spare < 0) break;
    shown.splice(spare, 1);
  }
  const parts = shown.map(({ text, warning }) => (warning ? theme.warning : theme.muted)(text));
  return <Text>{clip(parts.join(theme.muted(SEPARATOR)), columns)}</Text>;
}
