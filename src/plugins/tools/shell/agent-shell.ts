// Which of an agent's sandboxes a command runs in, and when each of them ends.
import type { Agent } from '../../../contracts/agent.ts';
import type { Caller, SandboxPolicy } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import type { AgentCommands, PlacedCommand } from './commands.ts';
import type { Supervisor } from './supervisor.ts';

/** The user's own commands run apart from all that the model starts. */
type Author = 'model' | 'user';

export function forkingShell(ctx: Context, agent: Agent): AgentCommands {
  const { sandbox } = ctx;
  const all = new Set<Promise<Supervisor>>();
  /** The shells that stay from one command to the next. */
  const standing = new Map<Author, { policy?: SandboxPolicy; starting: Promise<Supervisor> }>();
  let isOver = false;

  function launch(caller: Caller): Promise<Supervisor> {
    const starting = import('./supervisor.ts').then(({ startSupervisor }) => startSupervisor(ctx, caller));
    const forget = () => {
      all.delete(starting);
      for (const [author, shell] of standing) if (shell.starting === starting) standing.delete(author);
    };
    all.add(starting);
    void starting.then(({ ended }) => ended).then(forget, forget);
    return starting;
  }

  function current(author: Author, caller: Caller): Promise<Supervisor> {
    const [policy, old] = [sandbox.policy(caller), standing.get(author)];
    if (old && old.policy === policy) return old.starting;
    // A dev server in the old sandbox lives on.
    old?.starting.then((supervisor) => supervisor.retire()).catch(() => undefined);
    const starting = launch(caller);
    standing.set(author, { policy, starting });
    return starting;
  }

  /** A sandbox can be replaced, or end, while the command waits for it. */
  async function runInStanding(author: Author, caller: Caller, command: PlacedCommand) {
    for (let tries = 0; tries < 3 && !isOver; tries++) {
      const starting = current(author, caller);
      const supervisor = await starting;
      if (standing.get(author)?.starting !== starting) continue;
      if (supervisor.isRunning()) return supervisor.run(command);
      standing.delete(author);
    }
    throw new DshError('SHELL_ENDED', 'The sandbox ended before the command started. Try again.');
  }

  return {
    // A failure, or a question about a partial sandbox, is left for the command to meet.
    async prepare() {
      if (standing.has('model')) return;
      const caller = { agent, grants: [] };
      if (sandbox.policy(caller) && (await sandbox.status()).enforcement !== 'full') return;
      if (!isOver) await current('model', caller);
    },
    async start(caller, command) {
      if (caller.grants.length === 0) return runInStanding('model', caller, command);
      if (command.isUsers && !sandbox.policy(caller)) return runInStanding('user', caller, command);
      // The grants are for this command alone, so whatever it leaves running ends with it.
      const own = await launch(caller);
      const running = await own.run(command).catch(async (error: unknown) => {
        await own.close();
        throw error;
      });
      return { ...running, exited: running.exited.finally(() => own.close()) };
    },
    async close({ forGood }) {
      isOver ||= forGood;
      standing.clear();
      await Promise.allSettled([...all].map(async (starting) => (await starting).close()));
    },
  };
}
