// A prompt's events, for a loop that may be slow, late or absent. One that falls behind reads them from the log.
import { EventEmitter, once } from 'node:events';
import type { Agent } from '../contracts/agent.ts';
import type { RunResult } from '../contracts/run-result.ts';
import type { LogEvent } from '../contracts/session.ts';

const MOST_IN_MEMORY = 1000;

/** Await it for the result, or iterate over the events that are logged until then. */
export type Turn = Promise<RunResult> & AsyncIterable<LogEvent>;

export function followTurns({ ctx, session }: Agent): (run: () => Promise<RunResult>) => Turn {
  const recent: LogEvent[] = [];
  const changes = new EventEmitter();
  ctx.on('session/event', (source, event) => {
    if (source !== session) return;
    if (recent.push(event) > MOST_IN_MEMORY) recent.shift();
    changes.emit('change');
  });

  function* between(from: number, to: number): Generator<LogEvent> {
    const first = recent[0]?.seq ?? Infinity;
    for (const event of first <= from ? recent.slice(from - first) : session.events())
      if (event.seq >= from && event.seq < to) yield event;
  }

  return (run) => {
    const start = session.length;
    let end: number | undefined;
    const result = run().finally(() => {
      end = session.length;
      changes.emit('change');
    });
    return Object.assign(result, {
      async *[Symbol.asyncIterator]() {
        // The loop throws it, so it must not end the host as an unhandled rejection first.
        result.catch(() => undefined);
        for (let next = start; next !== end;) {
          const to = end ?? session.length;
          if (next === to) await once(changes, 'change');
          else yield* between(next, to);
          next = to;
        }
        await result;
      },
    });
  };
}
