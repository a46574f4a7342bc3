import { Box, Text } from 'ink';
import type { PickerEntry } from '../input/picker.ts';
import { clip } from '../text/rows.ts';
import { Field } from './field.tsx';
import { List } from './list.tsx';
import { usePen } from './pen.ts';

export interface PickerProps {
  title: string;
  matches: readonly PickerEntry[];
  total: number;
  selected: number;
  height: number;
  onSearch: (query: string) => void;
  onPick: () => void;
}

export function PickerBox({ title, matches, total, selected, height, onSearch, onPick }: PickerProps) {
  const { theme, columns } = usePen();
  return (
    <Box flexDirection="column">
      <Text>{clip(theme.strong(title) + theme.muted(` · ${matches.length} of ${total}`), columns)}</Text>
      <Field label="Search" onChange={onSearch} onSubmit={onPick} />
      <Box flexDirection="column" marginY={1}>
        <List entries={matches} selected={selected} height={height} />
        {matches.length === 0 && <Text>{theme.muted('  Nothing matches.')}</Text>}
      </Box>
      <Text>{theme.muted(clip('↑↓ move · Enter pick · Esc close', columns))}</Text>
    </Box>
  );
}
