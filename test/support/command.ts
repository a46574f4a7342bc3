// Runs the built `dsh` command, without a terminal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const DSH = fileURLToPath(new URL('../../bin/dsh.js', import.meta.url));

/** `stdin` is text to pipe in, or `'open'` for a pipe that stays silent. */
export function startDsh(place, args, { env = {}, stdin, cwd = place.workspace } = {}) {
  const child = spawn(process.execPath, [DSH, ...args], {
    cwd,
    env: { ...place.env, ...env },
    stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  child.stdin?.on('error', () => {});
  if (stdin !== undefined && stdin !== 'open') child.stdin.end(stdin);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const done = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  return { child, output, done };
}

export const runDsh = (place, args, options) => startDsh(place, args, options).done;
