import { Text } from 'ink';
import { draftRows, PASTE_MARK, rowOfCaret, type Draft } from '../input/draft.ts';
import { withCaret } from '../text/caret.ts';
import { windowStart } from '../text/list.ts';
import { clip } from '../text/rows.ts';
import { usePen } from './pen.ts';

export interface InputBoxProps {
  draft: Draft;
  hasFocus: boolean;
  placeholder: string;
  height: number;
}

/** Leaves room for the mark before a row, and for the caret after it. */
export const draftColumns = (columns: number): number => Math.max(2, columns - 3);

export function InputBox({ draft, hasFocus, placeholder, height }: InputBoxProps) {
  const { theme, columns } = usePen();
  const rows = draftRows(draft.text, draftColumns(columns));
  const caretRow = rowOfCaret(rows, draft.caret);
  const first = windowStart(caretRow, rows.length, height);
  const shown = rows.slice(first, first + height).map(({ start, text }, offset, { length }) => {
    const index = first + offset;
    const hasMore = (offset === 0 && index > 0) || (offset === length - 1 && index < rows.length - 1);
    const mark =
      index === 0 ? (hasFocus ? theme.accent : theme.muted)('›') : hasMore ? theme.muted('⋮') : ' ';
    const content = draft.text ? text : clip(placeholder, draftColumns(columns));
    const row = hasFocus && index === caretRow ? withCaret(content, draft.caret - start) : content;
    return `${mark} ${draft.text ? row.replace(PASTE_MARK, (paste) => theme.accent(paste)) : theme.muted(row)}`;
  });
  return <Text>{shown.join('\n')}</Text>;
}
