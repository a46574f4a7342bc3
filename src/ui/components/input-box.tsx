import { Text } from 'ink';
import { glyphs } from '../../view/wording.ts';
import type { Composer } from '../input/composer.ts';
import { PASTE_MARK } from '../input/draft.ts';
import { rowsAround } from '../input/viewport.ts';
import { withCaret } from '../text/field.ts';
import { windowOf } from '../text/list.ts';
import { clip, type Pen } from '../text/rows.ts';

interface InputBoxProps {
  composer: Composer;
  pen: Pen;
  height: number;
  hasFocus: boolean;
  placeholder: string;
}

/** Leaves room for the mark before a row, and for the caret after it. */
export const draftColumns = (columns: number): number => Math.max(2, columns - 3);

export function InputBox({
  composer,
  pen: { theme, columns },
  height,
  hasFocus,
  placeholder,
}: InputBoxProps) {
  const { draft, vim, gutter } = composer;
  const width = draftColumns(columns - gutter);
  const { rows, index } = rowsAround(draft, width, height);
  const shown = windowOf(rows, index, height).map((row, offset) => {
    const mode = vim ? `${offset === 0 ? theme.muted(vim.mode.charAt(0).toUpperCase()) : ' '} ` : '';
    const hasMore = offset === 0 || (offset === height - 1 && row !== rows.at(-1));
    const [paintMark, mark] =
      row.start === 0 ? [hasFocus ? theme.accent : theme.muted, '›'] : [theme.muted, '⋮'];
    const content = draft.text ? row.text : clip(placeholder, width);
    const text = hasFocus && row === rows[index] ? withCaret(content, draft.caret - row.start) : content;
    const painted = draft.text ? text.replace(PASTE_MARK, (paste) => theme.accent(paste)) : theme.muted(text);
    return `${mode}${hasMore ? paintMark(glyphs(mark)) : ' '} ${painted}`;
  });
  return <Text>{shown.join('\n')}</Text>;
}
