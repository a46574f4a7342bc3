// Children share one thread with the terminal. A crowd of them takes turns, so that keys are answered in between.
import { setImmediate } from 'node:timers/promises';

let last = Promise.resolve();

/** Resolves in a round of the event loop that no other caller gets. */
export const ownRound = (): Promise<void> => (last = last.then(() => setImmediate()));

/** What follows the start of a reply, and what follows its end, each get a round. */
export async function* paced<Item>(stream: AsyncIterable<Item>): AsyncGenerator<Item> {
  let count = 0;
  for await (const item of stream) {
    if (count++ === 0) await ownRound();
    yield item;
  }
  await ownRound();
}
