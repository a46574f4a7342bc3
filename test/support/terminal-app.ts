// dsh on a pseudo-terminal, with a scripted model on loopback.
import { expect } from 'vitest';
import { makePlace } from './folders.ts';
import { serveModel } from './model-server.ts';
import { openTerminal } from './terminal.ts';

export async function startTerminal(
  replies = [],
  { args = [], place = makePlace(), env, waits = true, ...options } = {},
) {
  const model = await serveModel(replies);
  const terminal = openTerminal(place, args, { env: { ...model.env, ...env }, ...options });
  if (waits) await terminal.ready();
  return {
    ...terminal,
    place,
    requests: model.requests,
    /** What the model heard from the user's side in one request. */
    said: (request) =>
      model.requests[request].messages.filter(({ role }) => role === 'user').map(({ content }) => content),
    /** Sends a message, and waits until its turn has ended and the agent is idle. */
    async turn(text) {
      const before = terminal.count('Done in');
      await terminal.send(text);
      await terminal.until(() => expect(terminal.count('Done in')).toBe(before + 1));
      await terminal.until(() => expect(terminal.cursor().row).toContain('Describe a task'));
    },
    /** Waits until the status line, which is the last row, has a text. */
    status: (text) => terminal.until(() => expect(terminal.screen().split('\n').at(-1)).toContain(text)),
    /** Waits until the cursor is in the input box, and that has just this text. */
    box: (text) => terminal.until(() => expect(terminal.cursor().row).toBe(`› ${text}`)),
  };
}
