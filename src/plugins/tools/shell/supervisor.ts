// One running sandbox, or its unconfined equal, and the lanes inside it.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Host } from '../../../contracts/host.ts';
import type { Caller, Invocation, Sandbox } from '../../../contracts/sandbox.ts';
import { shellQuote, type Command, type RunningCommand } from '../../../contracts/shell.ts';
import { DshError } from '../../../util/errors.ts';
import { startHelper, type Helper } from '../../../util/helper-process.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { UNATTENDED } from './commands.ts';
import { Lane, pipesOf, type LaneOwner } from './lane.ts';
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

export class Supervisor implements LaneOwner {
  /** Resolves once it has gone, with all that it started. */
  readonly ended: Promise<void>;
  readonly #helper: Helper;
  readonly #folder: string;
  readonly #hostEnv: Invocation['env'];
  readonly #lanes = new Set<Lane>();
  readonly #idle = new Set<Lane>();
  readonly #hasProc = process.platform === 'linux';
  #serial = 0;
  #making = 0;
  #retired = false;

  static async start(host: Host, sandbox: Sandbox, caller: Caller): Promise<Supervisor> {
    const folder = makeRunFolder(host.home);
    const program = { argv: ['bash', '--norc', '-c', SUPERVISOR, 'bash'], pipes: folder };
    try {
      return await sandbox.launch(caller, program, async ({ argv, env }) => {
        const supervisor = new Supervisor(await startHelper(argv, env), folder, env);
        supervisor.#send(exportsOf({ ...sandbox.environment(caller), ...UNATTENDED }));
        return supervisor;
      });
    } catch (error) {
      removeRunFolder(folder);
      throw error;
    }
  }

  private constructor(helper: Helper, folder: string, hostEnv: Invocation['env']) {
    this.#helper = helper;
    this.#folder = folder;
    this.#hostEnv = hostEnv;
    this.ended = helper.ended.then((signal) => this.#cleanUp(signal !== null));
    this.#send(this.#hasProc ? SET_UP : SET_UP_WITHOUT_PROC);
    if (this.#hasProc) return;
    const timer = setInterval(() => this.#send('dsh_track'), FORGET_GROUPS_EVERY_MS).unref();
    void helper.ended.then(() => clearInterval(timer));
  }

  isRunning(): boolean {
    return this.#helper.isRunning();
  }

  async run(command: Command & { cwd: string }): Promise<RunningCommand> {
    const [idle] = this.#idle;
    const lane = idle ?? (await this.#openLane());
    this.#idle.delete(lane);
    return lane.run(command);
  }

  /** Takes no more commands, and ends when those that it has, and all that they left running, have. */
  retire(): void {
    this.#retired = true;
    for (const lane of this.#idle) lane.close();
    this.#lingerIfDone();
  }

  async close(): Promise<void> {
    await this.#helper.stop();
    await this.ended;
  }

  signalGroup(group: number, signal: string): void {
    this.#send(`kill -${signal} -- -${group}`);
  }

  onStarted(group: number): void {
    if (!this.#hasProc) this.#send(`dsh_track ${group}`);
  }

  onIdle(lane: Lane): void {
    if (this.#retired) lane.close();
    else this.#idle.add(lane);
  }

  onClosed(lane: Lane): void {
    this.#lanes.delete(lane);
    this.#idle.delete(lane);
    this.#lingerIfDone();
  }

  #lingerIfDone(): void {
    if (this.#retired && this.#lanes.size + this.#making === 0) this.#send('dsh_linger');
  }

  #send(request: string): void {
    if (this.#helper.input.writable) this.#helper.input.write(`${request}\0`);
  }

  /** The pipes are made out here, in a folder that the sandbox cannot change, so dsh opens only what it made. */
  async #openLane(): Promise<Lane> {
    const path = join(this.#folder, String(++this.#serial));
    this.#making++;
    try {
      await runProgram('mkfifo', ['-m', '600', ...pipesOf(path)], { env: this.#hostEnv });
    } finally {
      this.#making--;
    }
    if (!this.isRunning())
      throw new DshError('SHELL_ENDED', 'The shell ended before the command started. Try again.');
    const lane = new Lane(path, this);
    this.#lanes.add(lane);
    this.#send(`dsh_lane ${shellQuote(path)} &`);
    return lane;
  }

  async #cleanUp(wasKilled: boolean): Promise<void> {
    if (wasKilled && this.#hasProc) {
      const sweep = ['--norc', '-c', `${SWEEP}dsh_sweep ${this.#helper.pid}`];
      await runProgram('bash', sweep, { env: this.#hostEnv }).catch(() => undefined); // Its status means nothing.
    }
    for (const lane of this.#lanes) lane.close();
    removeRunFolder(this.#folder);
  }
}
