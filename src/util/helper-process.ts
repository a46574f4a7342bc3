// A long-lived helper prints a line when it is ready, and ends when its input closes, as it does if dsh dies.
import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';

const START_LIMIT_MS = 20_000;
const STOP_LIMIT_MS = 2000;
const COMPLAINT_LENGTH = 1000;

export interface Helper {
  readonly pid: number;
  /** The line that it printed. */
  readonly greeting: string;
  readonly input: Writable;
  /** What it prints later is lost unless somebody listens. */
  readonly child: { stdout: Readable; stderr: Readable; exitCode: number | null };
  /** Gives the signal that killed it, if one did. */
  readonly ended: Promise<string | null>;
  isRunning(): boolean;
  /** Unless `patiently`, one that takes long to end is killed. */
  stop(options?: { patiently?: boolean }): Promise<void>;
}

/** Starts it in a session of its own, away from the terminal. Rejects with its complaint if it ends too soon. */
export function startHelper(
  [program = '', ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<Helper> {
  const child = spawn(program, args, { env, cwd: '/', detached: true });
  const ended = new Promise<string | null>((resolve) => child.once('exit', (_, signal) => resolve(signal)));
  const killAfter = (ms: number) => setTimeout(() => child.kill('SIGKILL'), ms);

  async function stop({ patiently = false } = {}): Promise<void> {
    const deadline = patiently ? undefined : killAfter(STOP_LIMIT_MS);
    child.stdin.destroy();
    await ended;
    clearTimeout(deadline);
  }

  const deadline = killAfter(START_LIMIT_MS);
  return new Promise<Helper>((resolve, reject) => {
    let complaint = '';
    child.on('error', reject);
    child.stdin.on('error', () => undefined); // `ended` tells of it.
    child.stderr.on(
      'data',
      (bytes: Buffer) => (complaint = (complaint + bytes.toString()).slice(-COMPLAINT_LENGTH)),
    );
    child.once('close', (code, signal) =>
      reject(new Error(complaint.trim() || `${program} ended with ${signal ?? code ?? 0}`)),
    );
    child.stdout.once('data', (line: Buffer) =>
      resolve({
        pid: child.pid ?? 0,
        greeting: line.toString().trim(),
        input: child.stdin,
        child,
        ended,
        isRunning: () => child.exitCode === null && child.signalCode === null,
        stop,
      }),
    );
  }).finally(() => clearTimeout(deadline));
}
