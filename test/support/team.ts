// Boots a tree in which several agents work at once, each from a script of its own.
import { textOf } from '../../src/contracts/message.ts';
import { boot, says } from './app.ts';

/** The replies to a task are those under its text, counted from the last message that is a key. */
export const byTask = (scripts) => (request) => {
  const at = request.messages.findLastIndex((message) => Object.hasOwn(scripts, textOf(message)));
  const done = request.messages.slice(at).filter(({ role }) => role === 'assistant').length;
  const reply = (at >= 0 && scripts[textOf(request.messages[at])][done]) || says('Noted.');
  return typeof reply === 'function' ? reply(request) : reply;
};

/** A reply that never comes. */
export const hangs = ({ signal }) =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

export async function bootTeam(scripts, options = {}) {
  const app = await boot({ parent: '/var/tmp', ...options, model: Array(20_000).fill(byTask(scripts)) });
  const requestsFor = (task) =>
    app.requests.filter(({ messages }) => messages.some((message) => textOf(message) === task));
  return {
    ...app,
    requestsFor,
    /** All that the last request for a task told the model. */
    heardBy: (task) => requestsFor(task).at(-1).messages.map(textOf).join('\n'),
    /** Runs a turn, and whatever follows from it. */
    async work(text = 'Go.') {
      app.agent.followup(text);
      await app.agent.settled();
    },
  };
}

/** Node 20 lacks `Promise.withResolvers`. */
export function withResolvers() {
  let resolve;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}
