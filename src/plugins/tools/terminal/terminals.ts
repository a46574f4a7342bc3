// Each agent's terminals.
import type { Agent } from '../../../contracts/agent.ts';
import { isLive } from '../../../contracts/jobs.ts';
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { perAgent } from '../../../shared/per-agent.ts';
import { DshError } from '../../../util/errors.ts';
import { openSession, type Session } from './session.ts';
import type { WaitLimits } from './terminal.ts';

export type Terminals = ReturnType<typeof terminalsOf>;

export function terminalsOf(ctx: Context, { maxOpen, ...limits }: WaitLimits & { maxOpen: number }) {
  const { tools, sandbox } = ctx;
  const owned = perAgent<Session[]>(
    ctx,
    () => [],
    (sessions) => Promise.all(sessions.map((session) => session.close())),
  );

  return {
    list: owned.of,
    async open(run: ToolRun, cwd: string, name: string) {
      const sessions = owned.of(run.agent);
      if (!tools.spec(run.agent, 'bash'))
        throw new DshError('NO_TERMINAL', 'An agent without the bash tool cannot open a terminal either.');
      if (sessions.filter(({ job }) => isLive(job)).length >= maxOpen)
        throw new DshError(
          'TOO_MANY_TERMINALS',
          `At most ${maxOpen} terminals can be open. Close one first.`,
        );
      // To let it open a terminal device would be to let it open the user's.
      if (sandbox.policy(run) && (await sandbox.status()).backend === 'landlock-only')
        throw new DshError('NO_TERMINAL', 'The landlock-only sandbox cannot hold a terminal. Use bash.');
      const session = await openSession(ctx, run, cwd, name, limits);
      sessions.push(session);
      return { id: session.job.id, output: session.job.read() };
    },
    get(agent: Agent, id: string): Session {
      const sessions = owned.of(agent);
      const session = sessions.find(({ job }) => job.id === id);
      if (session) return session;
      const known = sessions.map(({ job }) => job.id).join(', ') || 'none';
      throw new DshError(
        'UNKNOWN_TERMINAL',
        `There is no terminal "${id}". Terminals end when dsh exits, so open a new one. Yours are: ${known}.`,
      );
    },
  };
}
