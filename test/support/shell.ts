// Helpers for tests that run commands through the `bash` tool.
import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { boot, calls, says } from './app.ts';

/** Like `boot`, outside the temp folder. `call` and `bash` each run a turn of one call, and give its result. */
export async function bootShell(options = {}) {
  const model = [];
  const app = await boot({ parent: '/var/tmp', ...options, model });
  async function turn(reply) {
    const earlier = app.results().length;
    model[app.requests.length] = reply;
    model[app.requests.length + 1] = says('Done.');
    await app.prompt();
    return app.results().slice(earlier);
  }
  const call = async (name, args) => (await turn(calls(name, args)))[0];
  const bash = (command, args) => call('bash', { command, ...args });
  return { ...app, model, turn, call, bash, sh: async (...args) => (await bash(...args)).text };
}

function factOf(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

const commandLineOf = (pid) => factOf(pid, 'cmdline').replaceAll('\0', ' ').trimEnd();

/** Those of all processes, with spaces between the words. Not every system has `ps`. */
export const commandLines = () => readdirSync('/proc').map(commandLineOf);

/** A command that outlasts the test, and whose odd duration identifies it from outside the sandbox. */
export function sleeper() {
  const command = `sleep 50.${randomInt(1e12)}`;
  const isStopped = (pid) => commandLineOf(pid) === command && factOf(pid, 'stat').includes(') T ');
  return {
    command,
    isRunning: () => commandLines().includes(command),
    isStopped: () => readdirSync('/proc').some(isStopped),
  };
}

/** For `expect.poll`, on a busy machine. */
export const PATIENCE = { timeout: 40_000, interval: 20 };

/** The grants that a result's hint tells the model to ask for. */
export const grantsIn = (text) =>
  JSON.parse(/with grants: (\[.*\]) and/.exec(text)?.[1] ?? JSON.stringify(text));
