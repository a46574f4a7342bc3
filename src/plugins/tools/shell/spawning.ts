// Runs each command as a process of its own, for Windows, which cannot fork inside a running sandbox.
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND_ENV, type Caller } from '../../../contracts/sandbox.ts';
import type { Command, CommandExit, RunningCommand } from '../../../contracts/shell.ts';
import type { Context } from '../../../kernel/index.ts';
import { launchWithFolder } from '../../../shared/launch.ts';
import { DshError } from '../../../util/errors.ts';
import { realFolder } from '../../../util/real-path.ts';
import { UNATTENDED, type AgentCommands } from './commands.ts';
import type { Interpreter } from './interpreters.ts';

/** What a command left running may hold its pipes open, so they count as drained once they fall silent. */
const SILENCE_MS = 100;
const DRAIN_LIMIT_MS = 2000;

type Spawned = RunningCommand & { ended: Promise<CommandExit> };

function follow(child: ChildProcess, command: Command): Promise<CommandExit> {
  let silence: NodeJS.Timeout | undefined;
  let isOver = false;
  for (const stream of ['stdout', 'stderr'] as const)
    child[stream]?.on('data', (bytes: Buffer) => {
      if (isOver) return;
      command.onOutput(bytes, stream);
      silence?.refresh();
    });
  return new Promise((resolve) => {
    child.once('exit', (code, signal) => {
      const finish = () => {
        isOver = true;
        for (const timer of [silence, limit]) clearTimeout(timer);
        resolve(code === null ? { signal: signal ?? 'SIGKILL' } : { code });
      };
      // After a stall, timers run before the pipes are read.
      silence = setTimeout(() => setImmediate(finish), SILENCE_MS);
      const limit = setTimeout(finish, DRAIN_LIMIT_MS);
      child.once('close', finish);
    });
  });
}

export function spawningShell(ctx: Context, interpreter: () => Interpreter): AgentCommands {
  const { host, sandbox } = ctx;
  const running = new Set<Promise<Spawned>>();

  function killTree(child: ChildProcess): void {
    if (child.exitCode !== null || child.signalCode !== null) return;
    const taskkill = join(host.inheritedEnv.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
    execFile(taskkill, ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true }, () =>
      child.kill('SIGKILL'),
    );
  }

  function launch(caller: Caller, command: Command): Promise<Spawned> {
    function argvFor(folder: string) {
      if (command.argv) return command.argv;
      const [shell, file] = [interpreter(), join(folder, 'command')];
      writeFileSync(file, shell.source(command.script, caller));
      return shell.argv(file);
    }
    return launchWithFolder(
      ctx,
      caller,
      argvFor,
      async ({ argv: [program = '', ...args], env, isWrapped }) => {
        const variables = { ...sandbox.environment(caller), ...UNATTENDED };
        const child = spawn(program, args, {
          cwd: command.cwd,
          env: isWrapped ? { ...env, [COMMAND_ENV]: JSON.stringify(variables) } : variables,
          stdio: ['ignore', 'pipe', 'pipe'],
          // It gets a console of its own, and cannot read or draw on the user's.
          windowsHide: true,
        });
        const exited = follow(child, command);
        await once(child, 'spawn');
        // A launcher's job ends with it. A bare shell's children have to be looked for.
        const stop = () => (isWrapped ? void child.kill('SIGKILL') : killTree(child));
        return { exited, ended: exited, stop };
      },
    );
  }

  return {
    async start(caller, command) {
      if (!realFolder(command.cwd))
        throw new DshError('INVALID_COMMAND', `There is no folder ${command.cwd} to run the command in.`);
      const starting = launch(caller, command);
      const forget = () => running.delete(starting);
      running.add(starting);
      void starting.then(({ ended }) => ended).then(forget, forget);
      return starting;
    },
    async close() {
      const stop = (spawned: Spawned) => (spawned.stop(), spawned.ended);
      await Promise.allSettled([...running].map((starting) => starting.then(stop)));
    },
  };
}
