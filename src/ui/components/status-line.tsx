import { Text } from 'ink';
import stringWidth from 'string-width';
import type { StatusItem } from '../../contracts/interact.ts';
import { oneLine } from '../../view/inert.ts';
import { own } from '../../view/wording.ts';
import { clip, type Pen } from '../text/rows.ts';

const SEPARATOR = ' · ';

/** One row. Short of room, it drops items, but never an essential one. */
export function StatusLine({ items, pen: { theme, columns } }: { items: readonly StatusItem[]; pen: Pen }) {
  const shown = items
    .map((item) => ({ ...item, text: own(oneLine(item.text)) }))
    .sort((a, b) => a.order - b.order);
  const spares = shown
    .filter(({ essential }) => !essential)
    .sort((a, b) => (a.dropOrder ?? a.order) - (b.dropOrder ?? b.order));
  for (const spare of spares.reverse()) {
    if (stringWidth(shown.map(({ text }) => text).join(SEPARATOR)) <= columns) break;
    shown.splice(shown.indexOf(spare), 1);
  }
  const parts = shown.map(({ text, warning }) => (warning ? theme.warning : theme.muted)(text));
  return <Text>{clip(parts.join(theme.muted(own(SEPARATOR))), columns)}</Text>;
}
