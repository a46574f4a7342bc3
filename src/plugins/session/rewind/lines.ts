// Compares and merges text by lines. Bytes are read one to a character, so every encoding comes back exact.
import { diffArrays } from 'diff';

/** The lines `start` to `end` of the old text give way to `lines`. */
export interface Edit {
  start: number;
  end: number;
  lines: string[];
}

const MERGE_TIMEOUT_MS = 2000;

export const isText = (bytes: Buffer): boolean => !bytes.includes(0);

const linesOf = (bytes: Buffer) => (bytes.length === 0 ? [] : bytes.toString('latin1').split(/(?<=\n)/));

/** Gives nothing for what is not text, or takes longer than `timeout` to compare. */
export function editsBetween(from: Buffer, to: Buffer, timeout: number): Edit[] | undefined {
  if (!isText(from) || !isText(to)) return undefined;
  if (from.equals(to)) return [];
  const [old, fresh] = [linesOf(from), linesOf(to)];
  if (old.length === 0 || fresh.length === 0) return [{ start: 0, end: old.length, lines: fresh }];
  const parts = diffArrays(old, fresh, { timeout });
  if (!parts) return undefined;
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const start = at;
    if (!added) at += value.length;
    if (!added && !removed) continue;
    const last = edits.at(-1);
    const lines = added ? value : [];
    if (last?.end === start) Object.assign(last, { end: at, lines: [...last.lines, ...lines] });
    else edits.push({ start, end: at, lines });
  }
  return edits;
}

const isSameEdit = (a: Edit, b: Edit) =>
  a.start === b.start && a.end === b.end && a.lines.join('') === b.lines.join('');

/** Makes both sets of changes to `base`. Gives nothing if they touch the same lines. */
export function merge(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  const [one, other] = [ours, theirs].map((side) => editsBetween(base, side, MERGE_TIMEOUT_MS));
  if (!one || !other) return undefined;
  const old = linesOf(base);
  const pieces: string[] = [];
  let last: Edit | undefined;
  for (const edit of [...one, ...other].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (last && isSameEdit(last, edit)) continue;
    // Nothing says in which order two insertions at one place belong.
    if (last && (edit.start < last.end || edit.end === last.start)) return undefined;
    pieces.push(old.slice(last?.end ?? 0, edit.start).join(''), edit.lines.join(''));
    last = edit;
  }
  const filled = [...pieces, old.slice(last?.end ?? 0).join('')].filter(Boolean);
  const joinsTwoLines = filled.slice(0, -1).some((piece) => !piece.endsWith('\n'));
  return joinsTwoLines ? undefined : Buffer.from(filled.join(''), 'latin1');
}
