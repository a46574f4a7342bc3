// Runs each command as a process of its own, for Windows, which cannot fork inside a running sandbox.
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { COMMAND_ENV, type Caller, type Invocation, type Sandbox } from '../../../contracts/sandbox.ts';
import type { Command, CommandExit, RunningCommand } from '../../../contracts/shell.ts';
import { DshError } from '../../../util/errors.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { UNATTENDED, type AgentCommands } from './commands.ts';
import type { Interpreter } from './interpreters.ts';

/** What a command left running may hold its pipes open, so they count as drained once they fall silent. */
const SILENCE_MS = 100;
const DRAIN_LIMIT_MS = 2000;

interface Spawned extends RunningCommand {
  ended: Promise<CommandExit>;
}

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

export class SpawningShell implements AgentCommands {
  readonly #host: Host;
  readonly #sandbox: Sandbox;
  readonly #interpreter: () => Interpreter;
  readonly #running = new Set<Promise<Spawned>>();

  constructor(host: Host, sandbox: Sandbox, interpreter: () => Interpreter) {
    this.#host = host;
    this.#sandbox = sandbox;
    this.#interpreter = interpreter;
  }

  /** There is no sandbox to start early. */
  prepare(): Promise<void> {
    return Promise.resolve();
  }

  async start(caller: Caller, command: Command & { cwd: string }): Promise<RunningCommand> {
    if (!statSync(command.cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new DshError('INVALID_COMMAND', `There is no folder ${command.cwd} to run the command in.`);
    const folder = makeRunFolder(this.#host.home);
    const starting = this.#launch(caller, command, folder);
    const forget = () => {
      this.#running.delete(starting);
      removeRunFolder(folder);
    };
    this.#running.add(starting);
    void starting.then(({ ended }) => ended).then(forget, forget);
    return starting;
  }

  async close(): Promise<void> {
    const stop = (spawned: Spawned) => (spawned.stop(), spawned.ended);
    await Promise.allSettled([...this.#running].map((starting) => starting.then(stop)));
  }

  dispose(): Promise<void> {
    return this.close();
  }

  async #launch(caller: Caller, command: Command, folder: string): Promise<Spawned> {
    let { argv } = command;
    if (!argv) {
      const interpreter = this.#interpreter();
      const file = join(folder, 'command');
      writeFileSync(file, interpreter.source(command.script, caller));
      argv = interpreter.argv(file);
    }
    const { length } = argv;
    return this.#sandbox.launch(caller, { argv, pipes: folder }, (launch) =>
      this.#spawn(launch, launch.argv.length > length, caller, command),
    );
  }

  async #spawn(launch: Invocation, isLauncher: boolean, caller: Caller, command: Command): Promise<Spawned> {
    const variables = { ...this.#sandbox.environment(caller), ...UNATTENDED };
    const env = isLauncher ? { ...launch.env, [COMMAND_ENV]: JSON.stringify(variables) } : variables;
    const [program = '', ...args] = launch.argv;
    // Hidden, it gets a console of its own, and cannot read or draw on the user's.
    const child = spawn(program, args, {
      cwd: command.cwd,
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
      windowsHide: true,
    });
    const exited = follow(child, command);
    await once(child, 'spawn');
    // A launcher's job ends with it. A bare shell's children have to be looked for.
    const stop = () => (isLauncher ? void child.kill('SIGKILL') : this.#killTree(child));
    return { exited, ended: exited, stop };
  }

  #killTree(child: ChildProcess): void {
    if (child.exitCode !== null || child.signalCode !== null) return;
    const taskkill = join(this.#host.inheritedEnv.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
    execFile(taskkill, ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true }, () =>
      child.kill('SIGKILL'),
    );
  }
}
