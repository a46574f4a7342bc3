// The program that holds a terminal. It runs inside the sandbox, so the pseudo-terminal is the sandbox's own, and
// the process ids that it signals are those that the shell sees. It ends when its input does, as when dsh dies.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { IPty } from '@lydell/node-pty';
import { codeOf, messageOf, orNothing } from '../../../../util/errors.ts';
import { awaitsInput, foregroundGroup, treeOf } from './processes.ts';
import { ANSWER_FD, AWAITS_INPUT, BUSY, SIZE, type Request, type Signal } from './protocol.ts';

const RETRY_MS = 10;
/** For a system that does not tell which group is in the foreground. */
const KEYS: Partial<Record<Signal, string>> = { SIGINT: '\x03', SIGTSTP: '\x1a' };

/** The package's types leave out what only Unix has. */
type Pty = IPty & { fd: number; ptsName: string };

function kill(pid: number, signal: Signal): void {
  // It may have ended by itself.
  orNothing(() => process.kill(pid, signal));
}

function killTree({ pid }: Pty): void {
  for (const member of treeOf(pid)) kill(member, 'SIGKILL');
}

function hangUp(pty: Pty): never {
  killTree(pty);
  pty.kill('SIGHUP');
  process.exit(1);
}

let unsent = Buffer.alloc(0);
let retry: NodeJS.Timeout | undefined;

/** The package's own `write` blocks while the terminal is full, and then nothing would read the echo. */
function type(pty: Pty, text: string): void {
  clearTimeout(retry);
  unsent = Buffer.concat([unsent, Buffer.from(text)]);
  try {
    unsent = unsent.subarray(writeSync(pty.fd, unsent));
  } catch (error) {
    if (codeOf(error) !== 'EAGAIN') return; // The shell has gone, which `onExit` tells.
  }
  if (unsent.length > 0) retry = setTimeout(type, RETRY_MS, pty, '');
}

function signalForeground(pty: Pty, signal: Signal): void {
  const group = foregroundGroup(pty.pid);
  // What the program has not taken must not reach the shell that takes its place.
  unsent = Buffer.alloc(0);
  if (group !== undefined) kill(-group, signal);
  else type(pty, KEYS[signal] ?? '');
}

async function start({ cwd, env }: Request & { kind: 'start' }): Promise<Pty> {
  const { spawn } = await import('@lydell/node-pty').catch(() => {
    throw new Error(
      'The optional package @lydell/node-pty is missing. Install dsh with its optional packages.',
    );
  });
  try {
    process.chdir(cwd);
  } catch {
    throw new Error(`There is no folder ${cwd}.`);
  }
  // `+H`: an exclamation mark means what it does in a script.
  const pty = spawn(process.argv[2] ?? 'bash', ['--norc', '+H'], { ...SIZE, cwd, env }) as Pty;
  pty.onData((text) => process.stdout.write(text) || pty.pause());
  process.stdout.on('drain', () => pty.resume()).on('error', () => hangUp(pty));
  pty.onExit(({ exitCode, signal }) => {
    killTree(pty);
    process.stdout.write('', () => process.exit(signal ? 128 + signal : exitCode));
  });
  return pty;
}

async function main(): Promise<void> {
  // Out of the way of `pkill node`.
  process.title = 'dsh-terminal';
  let pty: Pty | undefined;
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line) as Request;
    if (request.kind === 'start') pty = await start(request);
    else if (!pty) continue;
    else if (request.kind === 'type') type(pty, request.text);
    else if (request.kind === 'signal') signalForeground(pty, request.signal);
    else writeSync(ANSWER_FD, unsent.length === 0 && awaitsInput(pty.pid, pty.ptsName) ? AWAITS_INPUT : BUSY);
  }
  if (pty) hangUp(pty);
}

main().catch((error: unknown) => process.stdout.write(messageOf(error), () => process.exit(1)));
