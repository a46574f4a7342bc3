// A diff with line numbers, syntax colours, and the changed words picked out.
import { diffWordsWithSpace, type Change } from 'diff';
import { diffLine, diffRows, type BodyOf, type DiffRow, type Extent } from '../../view/bodies.ts';
import { glyphs, manner, own } from '../../view/wording.ts';
import { hang, rowsOf, wrapAtSpaces, type Pen } from './rows.ts';
import { loadSyntax, paintCode, type CodeSpan } from './syntax.ts';

interface Stretch {
  length: number;
  isChanged: boolean;
}

/** Lines that share less than this were rewritten, and picking out their words would only be noise. */
const LEAST_SHARED = 0.4;
const MOST_EDITS = 60;

function compare(before: string, after: string): [Stretch[], Stretch[]] | undefined {
  const changes = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }) ?? [];
  const shared = changes.map(({ added, removed, value }) => (added || removed ? '' : value)).join('');
  if (shared.trim().length <= LEAST_SHARED * Math.max(before.trim().length, after.trim().length))
    return undefined;
  const isEdit = (change?: Change) => change !== undefined && (change.added || change.removed);
  const side = (other: 'added' | 'removed') =>
    changes
      .filter((change) => !change[other])
      .map((change, index, all) => {
        const joinsEdits = !change.value.trim() && isEdit(all[index - 1]) && isEdit(all[index + 1]);
        return { length: change.value.length, isChanged: isEdit(change) || joinsEdits };
      });
  return [side('added'), side('removed')];
}

/** Pairs each run of removed lines with the added lines that follow it, in order. */
function changedWords(rows: readonly DiffRow[]): Map<DiffRow, Stretch[]> {
  const stretches = new Map<DiffRow, Stretch[]>();
  let removed: DiffRow[] = [];
  for (const [index, row] of rows.entries()) {
    if (row.sign !== '+' && rows[index - 1]?.sign !== '-') removed = [];
    if (row.sign === '-') removed.push(row);
    else if (row.sign === ' ') removed = [];
    const before = row.sign === '+' ? removed.shift() : undefined;
    const pair = before && compare(before.text, row.text);
    if (pair) stretches.set(before, pair[0]).set(row, pair[1]);
  }
  return stretches;
}

function slice(spans: readonly CodeSpan[], from: number, to: number): CodeSpan[] {
  let end = 0;
  return spans.map(({ text, token }) => {
    const start = end;
    end += text.length;
    return { text: text.slice(Math.max(0, from - start), Math.max(0, to - start)), token };
  });
}

/** Each line of a diff with its rows. `digits` is the least width of the line numbers. */
export async function renderDiff(
  body: BodyOf<'diff'>,
  extent: Extent,
  pen: Pen,
  digits?: number,
): Promise<{ row: DiffRow; rows: string[] }[]> {
  const { theme, columns } = pen;
  const rows = diffRows(body, extent, digits);
  if (manner.isSpoken)
    return rows.map((row) => ({ row, rows: rowsOf([{ ...diffLine(row), overflow: 'spaced' }], pen) }));
  const stretches = changedWords(rows);
  const start = await loadSyntax(body.path.split(/[./]/).at(-1) ?? '');
  let syntax = start;
  const draw = (row: DiffRow): string[] => {
    const { label, sign, text, isGap } = row;
    const { spans, next } = syntax(text);
    // Colours follow the new file, so that a removed line cannot leave a comment open.
    if (sign !== '-') syntax = isGap ? start : next;
    const number = `  ${theme.muted(glyphs(label))} `;
    const room = columns - label.length - 5;
    if (isGap) return [`${number}  ${theme.muted(own(text))}`.trimEnd()];
    if (sign === ' ') return hang(`${number}  `, wrapAtSpaces(paintCode(spans, theme), room));

    const [paintLine, paintWord, paintSign] =
      sign === '+'
        ? [theme.added, theme.addedWord, theme.success]
        : [theme.removed, theme.removedWord, theme.error];
    let at = 0;
    const parts = (stretches.get(row) ?? [{ length: text.length, isChanged: false }]).map((stretch) => {
      const part = paintCode(slice(theme.fillsDiffs ? spans : [{ text }], at, (at += stretch.length)), theme);
      return stretch.isChanged ? paintWord(part) : part;
    });
    return hang(`${number}${paintSign(sign)} `, wrapAtSpaces(paintLine(parts.join('')), room));
  };
  return rows.map((row) => ({ row, rows: draw(row) }));
}
