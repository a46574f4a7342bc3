// One command that takes back whichever came last, a compaction or a rewind.
import { requireIdle } from '../../../contracts/commands.ts';
import { replacementsIn } from '../../../contracts/compaction.ts';
import type { Session } from '../../../contracts/session.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';

/** Where in the log the newest compaction is whose work the model still sees, or -1. */
function lastCompaction(session: Session): number {
  if (!session.last('compaction/start')) return -1;
  const replacements = replacementsIn(session);
  return session
    .surface()
    .reduce((newest, { seq }) => (replacements.has(seq) ? Math.max(newest, seq) : newest), -1);
}

export default definePlugin({
  name: 'undo-command',
  inject: ['commands'],
  apply(ctx) {
    ctx.commands.register({
      name: 'undo',
      description: 'Reverse the last compaction or rewind',
      async run({ agent }) {
        requireIdle(agent);
        const { session } = agent;
        const [compaction, rewind] = [ctx.get('compaction'), ctx.get('rewind')];
        const compactedAt = compaction ? lastCompaction(session) : -1;
        if (rewind && (rewind.undoable(session) ?? -1) > compactedAt)
          await agent.maintain(() => rewind.undo(session));
        else if (compaction && compactedAt >= 0) await compaction.undo(agent);
        else throw new DshError('NOTHING_TO_UNDO', 'There is no compaction or rewind to undo.');
      },
    });
  },
});
