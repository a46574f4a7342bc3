// dsh's end of a lane: a shell in the sandbox that runs one command at a time.
import { constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants as system } from 'node:os';
import { shellQuote, type Command, type CommandExit, type RunningCommand } from '../../../contracts/shell.ts';
import type { PlacedCommand } from './commands.ts';
import { openForReading, openOutput, readFrom } from './output-pipe.ts';

const STREAMS = ['stdout', 'stderr'] as const;
/** Most commands have ended by then, and cost no more than two reads. */
const WATCH_AFTER_MS = 4;
const KILL_AFTER_MS = 3000;
const ABANDON_AFTER_MS = 3500;
const LINE_LIMIT = 1000;
/** bash words its notices in the user's language. Only that of an exit, `[1]+ Exit 137`, has the status in it. */
const EXIT_NOTICE = /^\[\d+\].*\d{3}/;

export const pipesOf = (lane: string): string[] =>
  ['in', 'status', ...STREAMS].map((name) => `${lane}.${name}`);

interface LaneOwner {
  /** Process ids mean something only inside the sandbox, so dsh never signals one itself. */
  signalGroup(group: number, signal: 'TERM' | 'KILL'): void;
  onStarted?(group: number): void;
  onIdle(): void;
  onClosed(): void;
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

export type Lane = ReturnType<typeof openLane>;

export function openLane(path: string, owner: LaneOwner) {
  // Opened for reading too, since that does not wait for the other end.
  const fd = openSync(`${path}.in`, constants.O_RDWR | constants.O_NOFOLLOW);
  const input = new Socket({ fd, readable: false, writable: true }).on('error', close);
  const status = readFrom(openForReading(`${path}.status`), hear).on('close', close);
  const outputs = STREAMS.map((stream) => ({ stream, ...openOutput(`${path}.${stream}`) }));
  let current: Run | undefined;
  let partialLine = '';
  let isClosed = false;

  function run(command: PlacedCommand): RunningCommand {
    const { cwd, argv, script } = command;
    input.write(`${cwd}\0${argv ? `${argv.map(shellQuote).join(' ')}\0` : `\0${script}`}\0`);
    const watchTimer = setTimeout(watch, WATCH_AFTER_MS, command);
    let own: Run;
    const exited = new Promise<CommandExit>((resolve) => (current = own = { command, resolve, watchTimer }));
    return { exited, stop: () => stop(own) };
  }

  function watch(command: Command): void {
    try {
      for (const output of outputs) output.watch((bytes) => command.onOutput(bytes, output.stream));
    } catch {
      close(); // Its pipes are gone, as after `rm -r ~/.dsh`.
    }
  }

  function hear(bytes: Buffer): void {
    const lines = (partialLine + bytes.toString('latin1')).split('\n');
    partialLine = lines.pop()?.slice(0, LINE_LIMIT) ?? '';
    for (const line of lines) {
      if (!current) return;
      const [, word, number] = /^(started|exited) (\d{1,9})$/.exec(line) ?? [];
      if (word === undefined) current.signalled = !EXIT_NOTICE.test(line);
      else if (word === 'started') {
        current.group = Number(number);
        if (current.group > 1) owner.onStarted?.(current.group);
        if (current.stopping) signal(current, 'TERM');
      } else if (finish(current, exitOf(Number(number), current.signalled))) owner.onIdle();
      else close();
    }
  }

  /** Tells whether the lane can be used again, which it cannot while something still holds its pipes. */
  function finish({ command, resolve, watchTimer }: Run, exit: CommandExit): boolean {
    current = undefined;
    clearTimeout(watchTimer);
    const released = outputs.map(({ stream, drain }) => drain((bytes) => command.onOutput(bytes, stream)));
    resolve(exit);
    return released.every(Boolean);
  }

  function signal({ group = 0 }: Run, name: 'TERM' | 'KILL'): void {
    if (group > 1) owner.signalGroup(group, name);
  }

  function stop(own: Run): void {
    if (own.stopping || current !== own) return;
    own.stopping = true;
    signal(own, 'TERM');
    // Also after the shell has ended, for a child that ignores SIGTERM.
    setTimeout(() => signal(own, 'KILL'), KILL_AFTER_MS).unref();
    setTimeout(() => current === own && close(), ABANDON_AFTER_MS).unref();
  }

  /** Kills the command that it runs, if any. */
  function close(): void {
    if (isClosed) return;
    isClosed = true;
    if (current) {
      signal(current, 'KILL');
      finish(current, { signal: 'SIGKILL' });
    }
    input.destroy();
    status.destroy();
    for (const output of outputs) output.close();
    for (const pipe of pipesOf(path)) rmSync(pipe, { force: true });
    owner.onClosed();
  }

  return { run, close };
}
