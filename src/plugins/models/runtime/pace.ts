// A fast model sends hundreds of small pieces a second, and waking for each costs more than showing them all.
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

/** A short reply, such as a tool call, is never held up. */
const UNPACED_READS = 100;
const REST_MS = 50;
/** What came during a rest waits in the response, the socket and the system, and each takes a read to empty. */
const READS_PER_REST = 3;
/** Over a hundred events a second. */
const FAST_CHARACTERS_PER_MS = 20;
/** A read this large already holds many events. */
const LARGE_READ = 16_384;

/** The text of a response. While it comes fast, rests between reads let the system gather the pieces. */
export async function* paced(response: IncomingMessage): AsyncGenerator<string> {
  const startedAt = Date.now();
  let [reads, characters] = [0, 0];
  // The stream's own iterator drops what came during a rest, if the server hangs up after its last event.
  let wake: (() => void) | undefined;
  const onChange = () => wake?.();
  response.on('readable', onChange).on('error', onChange).on('close', onChange);
  try {
    for (let text; (text = response.read() as string | null) !== null || !response.destroyed;) {
      if (text === null) {
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      yield text;
      const isFast = (characters += text.length) > FAST_CHARACTERS_PER_MS * (Date.now() - startedAt);
      const isDue = ++reads > UNPACED_READS && reads % READS_PER_REST === 0;
      if (isDue && isFast && text.length < LARGE_READ) await sleep(REST_MS);
    }
    if (response.errored) throw response.errored;
  } finally {
    response.off('readable', onChange);
  }
}
