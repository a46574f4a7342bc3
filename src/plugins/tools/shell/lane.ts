// dsh's end of a lane: a shell in the sandbox that runs one command at a time.
import { constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants as system } from 'node:os';
import type { Command, CommandExit, RunningCommand } from '../../../contracts/shell.ts';
import { openForReading, OutputPipe, readFrom } from './output-pipe.ts';

const STREAMS = ['stdout', 'stderr'] as const;
/** Most commands have ended by then, and cost no more than two reads. */
const WATCH_AFTER_MS = 4;
const KILL_AFTER_MS = 3000;
const ABANDON_AFTER_MS = 3500;
const LINE_LIMIT = 1000;
/** bash words its notices in the user's language. Only that of an exit, `[1]+ Exit 137`, has the status in it. */
const EXIT_NOTICE = /^\[\d+\].*\d{3}/;
const KILLED: CommandExit = { signal: 'SIGKILL' };

export const pipesOf = (lane: string): string[] =>
  ['in', 'status', ...STREAMS].map((name) => `${lane}.${name}`);

export interface LaneOwner {
  /** Process ids mean something only inside the sandbox, so dsh never signals one itself. */
  signalGroup(group: number, signal: 'TERM' | 'KILL'): void;
  onStarted(group: number): void;
  onIdle(lane: Lane): void;
  onClosed(lane: Lane): void;
}

interface Run {
  command: Command;
  resolve: (exit: CommandExit) => void;
  watchTimer: NodeJS.Timeout;
  group?: number;
  stopping?: boolean;
  /** Tells a signal from an exit code above 128. */
  signalled?: boolean;
}

function exitOf(status: number, signalled = false): CommandExit {
  const signal = signalled && Object.entries(system.signals).find(([, number]) => number === status - 128);
  return signal ? { signal: signal[0] } : { code: status };
}

export class Lane {
  readonly #path: string;
  readonly #owner: LaneOwner;
  readonly #input: Socket;
  readonly #status: Socket;
  readonly #outputs: Record<(typeof STREAMS)[number], OutputPipe>;
  #partialLine = '';
  #run?: Run;
  #closed = false;

  constructor(path: string, owner: LaneOwner) {
    this.#path = path;
    this.#owner = owner;
    // Opened for reading too, since that does not wait for the other end.
    this.#input = new Socket({
      fd: openSync(`${path}.in`, constants.O_RDWR | constants.O_NOFOLLOW),
      readable: false,
      writable: true,
    });
    this.#status = readFrom(openForReading(`${path}.status`), (bytes) => this.#hear(bytes));
    this.#outputs = { stdout: new OutputPipe(`${path}.stdout`), stderr: new OutputPipe(`${path}.stderr`) };
    this.#input.on('error', () => this.close());
    this.#status.on('close', () => this.close());
  }

  run(command: Command & { cwd: string }): RunningCommand {
    this.#input.write(`${command.cwd}\0${command.script}\0`);
    const watchTimer = setTimeout(() => this.#watch(command), WATCH_AFTER_MS);
    let run: Run;
    const exited = new Promise<CommandExit>(
      (resolve) => (this.#run = run = { command, resolve, watchTimer }),
    );
    return { exited, stop: () => this.#stop(run) };
  }

  /** Kills the command that it runs, if any. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    if (this.#run) this.#signal(this.#run, 'KILL');
    this.#finish(KILLED);
    this.#input.destroy();
    this.#status.destroy();
    for (const stream of STREAMS) this.#outputs[stream].close();
    for (const pipe of pipesOf(this.#path)) rmSync(pipe, { force: true });
    this.#owner.onClosed(this);
  }

  #watch(command: Command): void {
    try {
      for (const stream of STREAMS) this.#outputs[stream].watch((bytes) => command.onOutput(bytes, stream));
    } catch {
      this.close(); // Its pipes are gone, as after `rm -r ~/.dsh`.
    }
  }

  #hear(bytes: Buffer): void {
    const lines = (this.#partialLine + bytes.toString('latin1')).split('\n');
    this.#partialLine = lines.pop()?.slice(0, LINE_LIMIT) ?? '';
    for (const line of lines) {
      const run = this.#run;
      if (!run) return;
      const [, word, number] = /^(started|exited) (\d{1,9})$/.exec(line) ?? [];
      if (word === undefined) run.signalled = !EXIT_NOTICE.test(line);
      else if (word === 'started') {
        run.group = Number(number);
        if (run.group > 1) this.#owner.onStarted(run.group);
        if (run.stopping) this.#signal(run, 'TERM');
      } else if (this.#finish(exitOf(Number(number), run.signalled))) this.#owner.onIdle(this);
      else this.close();
    }
  }

  /** Tells whether the lane can be used again, which it cannot while something still holds its pipes. */
  #finish(exit: CommandExit): boolean {
    const run = this.#run;
    if (!run) return false;
    this.#run = undefined;
    clearTimeout(run.watchTimer);
    const released = STREAMS.map((stream) =>
      this.#outputs[stream].drain((bytes) => run.command.onOutput(bytes, stream)),
    );
    run.resolve(exit);
    return released.every(Boolean);
  }

  #signal({ group }: Run, signal: 'TERM' | 'KILL'): void {
    if (group !== undefined && group > 1) this.#owner.signalGroup(group, signal);
  }

  #stop(run: Run): void {
    if (run.stopping || this.#run !== run) return;
    run.stopping = true;
    this.#signal(run, 'TERM');
    // Also after the shell has ended, for a child that ignores SIGTERM.
    setTimeout(() => this.#signal(run, 'KILL'), KILL_AFTER_MS).unref();
    setTimeout(() => this.#run === run && this.close(), ABANDON_AFTER_MS).unref();
  }
}
