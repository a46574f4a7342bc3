// How the user gets back to a session.
import type { Agent } from '../contracts/agent.ts';
import { rootIdOf, type Session } from '../contracts/session.ts';
import { worktreeNameOf } from '../util/paths.ts';

/** A session that never got a message leaves no file. */
export const isStored = (session: Session): boolean => session.last('agent/inbox/spliced') !== undefined;

/** A bare `dsh -c` would take another session after `-C` or `--worktree`, or beside another run. */
export function resumeCommand({ id, ctx: { host } }: Agent): string {
  // The worktree may be removed at exit, and only this makes it again.
  const worktree = host.origin && rootIdOf(id) === id && worktreeNameOf(host.workspace);
  return worktree ? `dsh -c --worktree ${worktree}` : `dsh resume ${rootIdOf(id)}`;
}
