import { replacementsIn } from '../../../contracts/compaction.ts';
import type { Session } from '../../../contracts/session.ts';
import { DshError } from '../../../util/errors.ts';

/** Undoes the newest compaction whose work the model still sees. */
export function undoCompaction(session: Session): void {
  const replacements = replacementsIn(session);
  const visible = session.surface().map(({ seq }) => seq);
  const newest = visible.reduce((best, seq) => (replacements.has(seq) ? Math.max(best, seq) : best), -1);
  let start: { seq: number; compactionId: string } | undefined;
  for (const { type, seq, data } of session.events()) {
    if (seq > newest) break;
    if (type === 'compaction/start') start = { seq, compactionId: data.compactionId };
  }
  if (!start) throw new DshError('NOTHING_TO_UNDO', 'There is no compaction to undo.');
  const since = start.seq;
  const originals = (seq: number): number[] =>
    (seq > since ? replacements.get(seq)?.flatMap(originals) : undefined) ?? [seq];
  session.append('surface/restore', { seqs: visible.flatMap(originals) });
  session.append('compaction/undo', { compactionId: start.compactionId });
  session.append('transcript/card', { card: { verb: 'Restored', subject: 'what the last compaction hid' } });
}
