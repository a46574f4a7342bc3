// A subagent's worktree has no checkpoints, so a rewind leaves it whole and says where it is.
import { existsSync } from 'node:fs';
import type { SessionStore } from '../../../../contracts/session-store.ts';
import type { LogEvent } from '../../../../contracts/session.ts';
import { orNothing } from '../../../../util/errors.ts';
import { gitBranch } from '../../../../util/git-branch.ts';
import { displayPath } from '../../../../util/paths.ts';
import { oneLine } from '../../../../view/inert.ts';

/** A sentence for each one that is still there, of the subagents that these events start, and of theirs in turn. */
export function* worktreesLeft(logs: SessionStore, events: Iterable<LogEvent>): Generator<string> {
  for (const { type, data } of events) {
    if (type !== 'subagent/start') continue;
    // Another program has no log here.
    const log = orNothing(() => logs.inspect(data.id));
    if (!log) continue;
    const { cwd } = log.header;
    if (data.provider === 'worktree' && existsSync(cwd)) {
      const place = `the worktree ${displayPath(cwd)}, on the branch ${gitBranch(cwd) ?? '(none)'}`;
      yield oneLine(`What the subagent "${data.label}" did is not undone. It stays in ${place}.`, Infinity);
    }
    yield* orNothing(() => [...worktreesLeft(logs, log.read(data.from))]) ?? [];
  }
}
