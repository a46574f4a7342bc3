import type { LogReader, LogWriter } from '../../../contracts/session-store.ts';
import type { LogEvent } from '../../../contracts/session.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { Progress } from './progress.ts';

const BATCH_EVENTS = 200;

/** How many events can be read, up to `limit`, and whether they end inside a turn. */
function readablePrefix(log: LogReader, limit: number): { length: number; inTurn: boolean } {
  const progress = new Progress();
  let length = 0;
  try {
    for (const event of log.read()) {
      if (event.seq >= limit || progress.objection(event)) break;
      progress.apply(event);
      length++;
    }
  } catch (error) {
    if (codeOf(error) !== 'LOG_DAMAGED' && !(error instanceof TypeError)) throw error;
  }
  return { length, inTurn: progress.inTurn };
}

export function seedLengthOf(log: LogReader, wanted?: number, midTurn = false): number {
  const { length, inTurn } = readablePrefix(log, wanted ?? Infinity);
  if (wanted === undefined || (length === wanted && (midTurn || !inTurn))) return length;
  throw new DshError(
    'INVALID_FORK',
    `The first ${wanted} events of session ${log.header.id} do not end outside a turn.`,
  );
}

export async function copySeed(from: LogReader, to: LogWriter, length: number): Promise<void> {
  try {
    const batch: LogEvent[] = [];
    for (const event of length > 0 ? from.read() : []) {
      if (batch.push(event) === BATCH_EVENTS) to.append(batch.splice(0));
      // Reading even one event more could meet the damage that the fork is there to avoid.
      if (event.seq === length - 1) break;
    }
    to.append(batch);
    await to.sync();
  } finally {
    await to.close();
  }
}
