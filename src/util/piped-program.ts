// A program outside the sandbox that talks in lines. It ends with its process group, even if dsh is killed.
import type { ChildProcessWithoutNullStreams, SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { codeOf, messageOf } from './errors.ts';
import { firstLine, stripControls } from './text.ts';

const MOST_MEGABYTES = 32;
const QUOTE_LENGTH = 200;
/** How long it gets after its input closes, and then after SIGTERM. */
const [LEAVE_MS, TERMINATE_MS] = [200, 1000];
/**
 * Its input closes without a line only if dsh is killed, and it then ends the program's process group. On Linux it
 * also ends the processes that left the group, which still have the mark `$1` among their variables. Only the
 * shell's own `kill` will do, since a slim system has no such program.
 */
const WATCHDOG = `read _ || { kill -s TERM -- "-$0"; sleep 1; kill -s KILL -- "-$0"; }
[ "$1" ] && kill -s KILL $(grep -lszxF "$1" /proc/[0-9]*/environ | cut -d / -f 3)`;
const hasGroups = process.platform !== 'win32';

export const quoteLine = (line: string): string => firstLine(stripControls(line), QUOTE_LENGTH);

function readLines(stream: Readable, onLine: (line: string) => void, onFlood?: () => void): void {
  let pending = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n');
    lines[0] = pending + (lines[0] ?? '');
    pending = lines.pop() ?? '';
    for (const line of lines) if (line.trim()) onLine(line.trim());
    if (pending.length <= MOST_MEGABYTES * 2 ** 20) return;
    pending = '';
    onFlood?.();
  });
  stream.on('end', () => pending.trim() && onLine(pending.trim()));
}

interface ProgramListener {
  onLine(line: string): void;
  /** Each line of its standard error. */
  onLog?(line: string): void;
  onEnd(): void;
}

export class PipedProgram {
  /** Why it ended, if it did so by itself. */
  ending?: string;
  /** The line of its standard error that `ending` will quote. */
  complaint = '';
  readonly #listener: ProgramListener;
  #child?: ChildProcessWithoutNullStreams;
  #ended?: Promise<unknown>;
  #isClosing = false;

  constructor(listener: ProgramListener) {
    this.#listener = listener;
  }

  /** `mark` is a `NAME=value` in `env` that no other program has. Nothing that inherits it outlives this one. */
  async start(
    program: string,
    args: string[],
    place: Pick<SpawnOptions, 'cwd' | 'env'>,
    mark = '',
  ): Promise<void> {
    const options = { ...place, detached: hasGroups, windowsHide: true };
    const child = spawn(program, args, options) as ChildProcessWithoutNullStreams;
    child.on('error', (error) => {
      const advice = program.includes(' ') ? '. Put its arguments in "args"' : '';
      this.ending =
        codeOf(error) === 'ENOENT' ? `the program "${program}" was not found${advice}` : messageOf(error);
    });
    if (child.pid === undefined) await once(child, 'spawn');
    this.#child = child;
    child.stdin.on('error', () => undefined); // Its end tells more.
    readLines(child.stderr, (line) => this.#hearComplaint(line));
    readLines(
      child.stdout,
      (line) => this.#listener.onLine(line),
      () => {
        this.ending = `it sent a message of over ${MOST_MEGABYTES} MB`;
        void this.close();
      },
    );
    this.#ended = this.#watch(child, mark);
  }

  write(text: string): void {
    this.#child?.stdin.write(text);
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    this.#child?.stdin.end();
    const timers = [
      setTimeout(() => this.#signal('SIGTERM'), LEAVE_MS),
      setTimeout(() => this.#signal('SIGKILL'), LEAVE_MS + TERMINATE_MS),
    ];
    await this.#ended;
    timers.forEach(clearTimeout);
  }

  async #watch(child: ChildProcessWithoutNullStreams, mark: string): Promise<void> {
    const watchdog = hasGroups
      ? spawn('/bin/sh', ['-c', WATCHDOG, String(child.pid), mark], {
          stdio: ['pipe', 'ignore', 'ignore'],
          env: { PATH: '/usr/bin:/bin' },
          cwd: '/',
          detached: true,
        }).on('error', (error) => this.#listener.onLog?.(messageOf(error)))
      : undefined;
    const swept = watchdog && new Promise((resolve) => watchdog.once('close', resolve));
    const drained = new Promise((resolve) => child.once('close', resolve));
    await new Promise((resolve) => child.once('exit', resolve));
    this.#signal('SIGKILL');
    watchdog?.stdin?.on('error', () => undefined).end('\n');
    await swept;
    await Promise.race([drained, sleep(LEAVE_MS, undefined, { ref: false })]);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    const how = child.signalCode
      ? `was killed by ${child.signalCode}`
      : `exited with status ${child.exitCode ?? 0}`;
    if (!this.#isClosing) this.ending ??= `it ${how}${this.complaint && ` (${this.complaint})`}`;
    this.#listener.onEnd();
  }

  /** After a crash, the last line is often a stack frame or a version, so one that names an error is kept. */
  #hearComplaint(line: string): void {
    this.#listener.onLog?.(line);
    const namesError = (text: string) => /^\W*(?:\w+ )?\w*(?:error|exception|fatal|panic)\b/i.test(text);
    if (namesError(line) || !namesError(this.complaint)) this.complaint = quoteLine(line);
  }

  #signal(signal: NodeJS.Signals): void {
    const child = this.#child;
    try {
      if (hasGroups && child?.pid) process.kill(-child.pid, signal);
      else child?.kill(signal);
    } catch {
      // It has gone already.
    }
  }
}
