// One running sandbox, or its unconfined equal, and the lanes inside it.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Caller, Invocation } from '../../../contracts/sandbox.ts';
import { shellQuote, type RunningCommand } from '../../../contracts/shell.ts';
import type { Context } from '../../../kernel/index.ts';
import { launchWithFolder } from '../../../shared/launch.ts';
import { DshError } from '../../../util/errors.ts';
import { startHelper, type Helper } from '../../../util/helper-process.ts';
import { UNATTENDED, type PlacedCommand } from './commands.ts';
import { openLane, pipesOf, type Lane } from './lane.ts';
import { SET_UP, SET_UP_WITHOUT_PROC, SUPERVISOR, SWEEP } from './script.ts';

/** They describe or steer a shell, and would upset the supervisor. */
const SHELL_STATE = ['IFS', 'PWD', 'OLDPWD', 'SHLVL', 'TMOUT', 'BASH', 'POSIXLY_CORRECT', '_'];

/** Long before the id of a group that has ended can come round again. */
const FORGET_GROUPS_EVERY_MS = 2000;

const runProgram = promisify(execFile);

function exportsOf(env: Record<string, string>): string {
  const variables = Object.entries(env).filter(
    ([name]) => /^[a-z_]\w*$/i.test(name) && !SHELL_STATE.includes(name),
  );
  return `export ${variables.map(([name, value]) => `${name}=${shellQuote(value)}`).join(' ')}`;
}

export type Supervisor = ReturnType<typeof supervise>;

function supervise(helper: Helper, folder: string, hostEnv: Invocation['env'], env: Record<string, string>) {
  const hasProc = process.platform === 'linux';
  const [lanes, idle] = [new Set<Lane>(), new Set<Lane>()];
  let [serial, making] = [0, 0];
  let isRetired = false;

  function send(request: string): void {
    if (helper.input.writable) helper.input.write(`${request}\0`);
  }

  function lingerIfDone(): void {
    if (isRetired && lanes.size + making === 0) send('dsh_linger');
  }

  /** The pipes are made out here, in a folder that the sandbox cannot change, so dsh opens only what it made. */
  async function addLane(): Promise<Lane> {
    const path = join(folder, String(++serial));
    making++;
    try {
      await runProgram('mkfifo', ['-m', '600', ...pipesOf(path)], { env: hostEnv });
    } finally {
      making--;
    }
    if (!helper.isRunning())
      throw new DshError('SHELL_ENDED', 'The shell ended before the command started. Try again.');
    const lane: Lane = openLane(path, {
      signalGroup: (group, signal) => send(`kill -${signal} -- -${group}`),
      onStarted: hasProc ? undefined : (group) => send(`dsh_track ${group}`),
      onIdle: () => (isRetired ? lane.close() : idle.add(lane)),
      onClosed() {
        lanes.delete(lane);
        idle.delete(lane);
        lingerIfDone();
      },
    });
    lanes.add(lane);
    send(`dsh_lane ${shellQuote(path)} &`);
    return lane;
  }

  send(hasProc ? SET_UP : SET_UP_WITHOUT_PROC);
  send(exportsOf(env));
  const tracking = hasProc ? undefined : setInterval(send, FORGET_GROUPS_EVERY_MS, 'dsh_track').unref();
  const ended = helper.ended.then(async (killedBy) => {
    clearInterval(tracking);
    if (killedBy && hasProc) {
      const sweep = ['--norc', '-c', `${SWEEP}dsh_sweep ${helper.pid}`];
      await runProgram('bash', sweep, { env: hostEnv }).catch(() => undefined); // Its status means nothing.
    }
    for (const lane of lanes) lane.close();
  });

  return {
    /** Resolves once it has gone, with all that it started. */
    ended,
    isRunning: () => helper.isRunning(),
    async run(command: PlacedCommand): Promise<RunningCommand> {
      const [lane = await addLane()] = idle;
      idle.delete(lane);
      return lane.run(command);
    },
    /** Takes no more commands, and ends when those that it has, and all that they left running, have. */
    retire() {
      isRetired = true;
      for (const lane of idle) lane.close();
      lingerIfDone();
    },
    close: () => helper.stop().then(() => ended),
  };
}

export const startSupervisor = (ctx: Context, caller: Caller): Promise<Supervisor> =>
  launchWithFolder(
    ctx,
    caller,
    () => ['bash', '--norc', '-c', SUPERVISOR, 'bash'],
    async ({ argv, env, folder }) =>
      supervise(await startHelper(argv, env), folder, env, {
        ...ctx.sandbox.environment(caller),
        ...UNATTENDED,
      }),
  );
