// Reads what is piped to `dsh -p`, without hanging on a pipe that nobody writes to.
import { fstatSync } from 'node:fs';
import { UsageError } from '../util/errors.ts';
import { printError } from '../util/output.ts';

const MAX_BYTES = 10 << 20;
/** How long a pipe may stay silent before its first byte: briefly if there is a task already. */
const PATIENCE_MS = { withTask: 3000, withoutTask: 30_000 };

export async function readPipedInput(hasTask: boolean): Promise<string> {
  // A terminal or /dev/null. Asking this way spares the start of process.stdin.
  if (fstatSync(0).isCharacterDevice()) return '';
  const { stdin } = process;
  const patience = hasTask ? PATIENCE_MS.withTask : PATIENCE_MS.withoutTask;
  const idle = new Error('idle');
  const timer = setTimeout(() => stdin.destroy(idle), patience);
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const piece of stdin as AsyncIterable<Buffer>) {
      clearTimeout(timer);
      pieces.push(piece);
      if ((size += piece.length) > MAX_BYTES) {
        throw new UsageError(
          'INPUT_TOO_LARGE',
          'Piped input may have at most 10 MiB. Save it to a file, and name that in the task.',
        );
      }
    }
  } catch (error) {
    if (error !== idle) throw error;
    printError(
      `warning: Nothing was piped in within ${patience / 1000} seconds. Add "< /dev/null" to skip this wait.`,
    );
  } finally {
    clearTimeout(timer);
  }
  return new TextDecoder().decode(Buffer.concat(pieces)).trimEnd();
}
