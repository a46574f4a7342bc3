// How the user gets back to a session.
import type { Agent } from '../contracts/agent.ts';
import { rootIdOf, type Session } from '../contracts/session.ts';
import { shellQuote } from '../contracts/shell.ts';
import { worktreeNameOf } from '../util/paths.ts';

/** A session that never got a message leaves no file. */
export const isStored = (session: Session): boolean => session.last('agent/inbox/spliced') !== undefined;

/** A bare `dsh -c` would take another session after `-C` or `--worktree`, or beside another run. */
export function resumeCommand({ id, ctx: { host } }: Agent): string {
  const { origin, workspace } = host;
  const worktree = worktreeNameOf(workspace);
  if (!origin || !worktree || rootIdOf(id) !== id) return `dsh resume ${rootIdOf(id)}`;
  // The worktree may be removed at exit, and only this makes it again.
  return `dsh${origin === process.cwd() ? '' : ` -C ${shellQuote(origin)}`} -c --worktree ${worktree}`;
}
