import { Box, Text } from 'ink';
import type { Answer, Choice } from '../../contracts/interact.ts';
import { oneLine } from '../../view/inert.ts';
import { windowStart } from '../text/list.ts';
import { choiceText } from '../text/question.ts';
import { clip } from '../text/rows.ts';
import { Field } from './field.tsx';
import { usePen } from './pen.ts';

export interface ChoicesProps {
  choices: readonly Choice[];
  /** Whether a key would answer now. */
  isLive: boolean;
  selected?: number;
  writing?: Choice;
  hint: string;
  /** For a question that is in the scrollback: how many choices show, each on one row. */
  limit?: number;
  onAnswer: (answer: Answer) => void;
}

/** Going back from a field keeps its text, for as long as its question lasts. */
const written = new WeakMap<Choice, string>();

export function Choices({ choices, isLive, selected, writing, hint, limit, onAnswer }: ChoicesProps) {
  const { theme, columns } = usePen();
  const first = windowStart(selected ?? 0, choices.length, limit ?? choices.length);
  const rows = choices.slice(first, limit && first + limit).map((choice, offset) => {
    const { label, detail } = choiceText(choice);
    const isSelected = first + offset === selected;
    const paint = isSelected ? theme.accent : isLive ? String : theme.muted;
    const key = (isLive ? theme.accent : theme.muted)(oneLine(choice.key ?? '') || ' ');
    return (
      <Box key={first + offset}>
        <Box width={5} flexShrink={0}>
          <Text>{`${isSelected ? theme.accent('▸') : ' '} ${key}`}</Text>
        </Box>
        <Box flexDirection="column">
          <Text>{paint(limit ? clip(label, columns - 6) : label)}</Text>
          {detail && !limit && <Text>{theme.muted(detail)}</Text>}
        </Box>
      </Box>
    );
  });
  return (
    <Box flexDirection="column">
      {rows}
      <Box marginTop={1} marginLeft={2} flexDirection="column">
        {writing && (
          <Field
            label={oneLine(writing.input ?? '')}
            initial={written.get(writing)}
            onChange={(text) => written.set(writing, text)}
            onSubmit={(text) => onAnswer({ id: writing.id, text })}
          />
        )}
        <Text>{theme.muted(clip(hint, columns - 2))}</Text>
      </Box>
    </Box>
  );
}
