// An open entry. ink-text-input has the text before the caret: it masks that, and takes what is typed and rubbed out.
import { stripVTControlCharacters as unstyled } from 'node:util';
import { Box, Text, Transform } from 'ink';
import TextInput from 'ink-text-input';
import { oneLine } from '../../view/inert.ts';
import { glyphs, own } from '../../view/wording.ts';
import type { EntryDialog } from '../input/entry.ts';
import { fieldText } from '../text/field.ts';
import { clip, paragraph, type Pen } from '../text/rows.ts';

/** The title, the field and the keys. */
const FRAME_ROWS = 3;

export function Entry({ dialog, pen, height }: { dialog: EntryDialog; pen: Pen; height: number }) {
  const { entry, field, problem, checking, generation, takeTyped } = dialog;
  const { title, label, note, isSecret } = entry;
  const { text, caret } = field.draft;
  const { theme, columns } = pen;
  // No character of a secret is ever drawn, since a terminal may be recorded.
  const mask = isSecret ? glyphs('•') : undefined;
  const rest = mask?.repeat(text.length - caret) ?? text.slice(caret);
  // An input method composes at the real cursor, so that replaces the cell which the library draws.
  const withRealCursor = (drawn: string) =>
    fieldText({ label, draft: { text: unstyled(drawn).slice(0, caret) + rest, caret } }, pen);
  const keys = checking ? 'Checking… · Esc back' : 'Enter continue · Ctrl+U clear · Esc back';
  const notes = paragraph(problem ?? note ?? '', pen, problem ? theme.error : theme.muted);
  const body = ['', ...notes, ''].slice(0, Math.max(0, height - FRAME_ROWS));
  return (
    <Box flexDirection="column">
      <Text>{clip(theme.strong(own(oneLine(title))), columns)}</Text>
      <Text>
        <Transform transform={withRealCursor}>
          <TextInput key={generation} value={text.slice(0, caret)} mask={mask} onChange={takeTyped} />
        </Transform>
      </Text>
      <Text>{[...body, theme.muted(clip(own(keys), columns))].join('\n')}</Text>
    </Box>
  );
}
