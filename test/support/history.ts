// Stored sessions, made by the real loop.
import { join } from 'node:path';
import { boot, calls, says } from './app.ts';
import { toolPlugin } from './tools.ts';

/** A tool that shows the card that it is given. */
const showing = toolPlugin({ name: 'show', execute: () => 'Shown.', presentCall: ({ card }) => card });

export const diffCard = (path, lines = ['-old', '+new']) => ({
  verb: 'Edited',
  subject: path,
  body: { kind: 'diff', path, added: 1, removed: 1, hunks: [{ oldStart: 1, newStart: 1, lines }] },
});

/** Waits until the file system's slow clock has moved on, and dsh may rely on a folder's time. */
export const clockTick = () => new Promise((resolve) => setTimeout(resolve, 25));

/** Runs one turn in a new session, or in `resume`, and closes it. */
export async function storeSession(place, prompt, { reply = 'Done.', cards = [], reasoning, resume } = {}) {
  const model = [...cards.map((card) => calls('show', { card })), says(reply, { reasoning })];
  const app = await boot({ place, resume, plugins: [showing], model });
  const { id } = app.agent;
  const { workspaceData } = app.ctx.host;
  await app.prompt(prompt);
  await app.close();
  await clockTick();
  return { id, workspaceData, path: join(workspaceData, `${id}.jsonl`) };
}
