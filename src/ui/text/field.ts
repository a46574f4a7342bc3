// Text that is being typed, with the real cursor at its caret.
import stringWidth from 'string-width';
import { oneLine } from '../../view/inert.ts';
import { own } from '../../view/wording.ts';
import type { Draft } from '../input/draft.ts';
import { rowsAround } from '../input/viewport.ts';
import { caretAt } from '../screen.ts';
import { graphemes } from './graphemes.ts';
import { windowOf } from './list.ts';
import { clip, type Pen } from './rows.ts';

/** `offset` may be the end of the text. */
export function withCaret(text: string, offset: number): string {
  const [character = ' ', ...rest] = graphemes(text.slice(offset));
  return text.slice(0, offset) + caretAt(character) + rest.join('');
}

/** A long text wraps into at most `height` rows, and scrolls with its caret. */
export function fieldText({ label, draft }: { label: string; draft: Draft }, pen: Pen, height = 1): string {
  const start = `${clip(own(oneLine(label)), pen.columns >> 1)}: `;
  const indent = stringWidth(start);
  const { rows, index } = rowsAround(draft, Math.max(2, pen.columns - indent - 1), height);
  const shown = windowOf(rows, index, height).map((row) =>
    row === rows[index] ? withCaret(row.text, draft.caret - row.start) : row.text,
  );
  return pen.theme.muted(start) + shown.join(`\n${' '.repeat(indent)}`);
}
