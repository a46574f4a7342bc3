import { Box, Text } from 'ink';
import type { Choice } from '../../contracts/interact.ts';
import { plural } from '../../util/text.ts';
import { dotted } from '../../view/figures.ts';
import { oneLine } from '../../view/inert.ts';
import { glyphs, own } from '../../view/wording.ts';
import type { Prompt } from '../input/prompt.ts';
import { fieldText } from '../text/field.ts';
import { padded, widest, windowOf } from '../text/list.ts';
import { choiceText } from '../text/question.ts';
import { clip, narrower, type Pen } from '../text/rows.ts';

interface ChoicesProps {
  prompt: Prompt;
  pen: Pen;
  hasDraft: boolean;
  /** How many of the user's messages are queued. */
  waiting: number;
  /** Esc would stop the agent too. */
  isWorking: boolean;
  /** For a question that is in the scrollback: how many choices show, each on one row. */
  limit?: number;
}

const KEY_COLUMNS = 5;
const FIELD_ROWS = 3;
const GAP = '   ';

function hintFor({ prompt, hasDraft, waiting, isWorking }: ChoicesProps): string {
  const { writing, hasFocus, isQuiet, canTick, pages } = prompt;
  if (writing) return 'Enter send · Esc back';
  if (!hasFocus && (hasDraft || !isQuiet)) return 'Your keys go to the draft. ↑ moves here.';
  if (!hasFocus && waiting > 0)
    return `Press a key to answer · ${plural(waiting, 'message')} will be sent after that`;
  const withFocus = canTick ? 'Space tick · Enter done' : 'Press a key, or ↑↓ and Enter';
  const ways = hasFocus ? withFocus : `Press a key, or ↓ to ${canTick ? 'tick' : 'choose'}`;
  return dotted(ways, pages.length > 1 && '←→ other questions', isWorking ? 'Esc interrupt' : 'Esc cancel');
}

function entryOf(choice: Choice, { page }: Prompt) {
  const { label, detail = '' } = choiceText(choice);
  const box = page.ticked.has(choice) ? '[x]' : '[ ]';
  const plain = page.answer?.id === choice.id ? label + glyphs(' ✓') : label;
  return { choice, label: choice.canTick ? `${box} ${label}` : plain, detail };
}

export function Choices(props: ChoicesProps) {
  const { prompt, pen, hasDraft, limit } = props;
  const { theme, columns } = pen;
  const { choices, current, writing } = prompt;
  const wouldAnswer = prompt.hasFocus || (prompt.isQuiet && !hasDraft);
  const entries = choices.map((choice) => entryOf(choice, prompt));
  const room = columns - KEY_COLUMNS - 1;
  const labelWidth = widest(entries.filter(({ detail }) => detail).map(({ label }) => label));
  const hasColumns = labelWidth + GAP.length + widest(entries.map(({ detail }) => detail)) <= room;
  const shown = limit ? windowOf(entries, current ? choices.indexOf(current) : 0, limit) : entries;
  const rows = shown.map(({ choice, label, detail }, index) => {
    const paint = choice === current ? theme.accent : wouldAnswer ? String : theme.muted;
    const mark = (wouldAnswer ? theme.accent : theme.muted)(oneLine(choice.key ?? '') || ' ');
    const start = hasColumns ? padded(label, labelWidth) + GAP : `${label}\n`;
    const whole = detail ? paint(start) + theme.muted(detail) : paint(label);
    return (
      <Box key={index}>
        <Box width={KEY_COLUMNS} flexShrink={0}>
          <Text>{`${choice === current ? theme.accent(glyphs('▸')) : ' '} ${mark}`}</Text>
        </Box>
        <Text>{limit ? paint(clip(label, room)) : whole}</Text>
      </Box>
    );
  });
  const hint = own(hintFor(props));
  return (
    <Box flexDirection="column">
      {rows}
      <Box marginTop={1} marginLeft={2} flexDirection="column">
        {writing && <Text>{fieldText(writing.field, narrower(pen, 2), FIELD_ROWS)}</Text>}
        <Text>{theme.muted(limit ? clip(hint, columns - 2) : hint)}</Text>
      </Box>
    </Box>
  );
}
