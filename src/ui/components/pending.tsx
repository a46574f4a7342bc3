// What lies ahead: a running command's work, pinned lists, and the user's messages that wait their turn.
import { Box, Text } from 'ink';
import stringWidth from 'string-width';
import type { Card, ListItem } from '../../contracts/card.ts';
import { bodyLines, listLine } from '../../view/bodies.ts';
import { headline } from '../../view/describe.ts';
import { oneLine } from '../../view/inert.ts';
import { span } from '../../view/line.ts';
import { glyphs, own } from '../../view/wording.ts';
import type { SessionState } from '../hint.ts';
import { windowOf } from '../text/list.ts';
import { clip, narrower, rowsOf, type Pen } from '../text/rows.ts';

type Pin = readonly [label: string, items: readonly ListItem[]];

const MOST_WAITING = 3;
const QUEUE_NAMES = { 'next-step': 'next step', 'next-turn': 'next turn' };

export function Progress({ card, pen }: { card: Card; pen: Pen }) {
  const head = { ...headline(span('… ', 'accent'), card), overflow: 'clip' as const };
  const lines = [head, ...(card.body ? bodyLines(card.body, 'running') : [])];
  return (
    <Box marginBottom={1}>
      <Text>{rowsOf(lines, pen).join('\n')}</Text>
    </Box>
  );
}

/** A long list shows the part around its first open item. Its label counts them all. */
export function PinnedList({ pin: [label, items], pen, height }: { pin: Pin; pen: Pen; height: number }) {
  const open = items.filter(({ state }) => state !== 'done');
  const title = `${own(oneLine(label, 12))} ${items.length - open.length}/${items.length}`;
  const shown = windowOf(items, open[0] ? items.indexOf(open[0]) : 0, height);
  const lines = shown.map((item) => ({ ...listLine(item), overflow: 'clip' as const }));
  return (
    <Box marginLeft={2} marginBottom={1}>
      <Box flexShrink={0}>
        <Text>{pen.theme.muted(title)}</Text>
      </Box>
      <Text>{rowsOf(lines, narrower(pen, stringWidth(title) + 2)).join('\n')}</Text>
    </Box>
  );
}

export function WaitingMessages({ messages, pen }: { messages: SessionState['waiting']; pen: Pen }) {
  const { theme, columns } = pen;
  const hidden = messages.length - MOST_WAITING;
  return (
    <Box flexDirection="column" marginLeft={2} marginBottom={1}>
      {messages.slice(0, MOST_WAITING).map(({ queue, text }, index) => (
        <Text key={index}>
          {clip(`${theme.muted(own(QUEUE_NAMES[queue]))}  ${theme.accent(glyphs('›'))} ${text}`, columns - 2)}
        </Text>
      ))}
      {hidden > 0 && <Text>{theme.muted(own(`… ${hidden} more`))}</Text>}
    </Box>
  );
}
