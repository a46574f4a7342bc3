// Reads what is piped to `dsh -p`, without hanging on a pipe that nobody writes to or closes.
import { fstatSync } from 'node:fs';
import { decodeText, decodingProblem } from '../util/encoding.ts';
import { UsageError } from '../util/errors.ts';
import { printError } from '../util/output.ts';

const MAX_BYTES = 10 << 20;
/** How long a pipe may stay silent. Once it has said something, it is probably a slow command such as a build. */
const PATIENCE_SECONDS = { withTask: 3, withoutTask: 30, onceStarted: 120 };
const NOTICE_AFTER_MS = 5000;

const refusal = (code: string, rule: string) =>
  new UsageError(code, `Piped input ${rule}. Save it to a file, and name that in the task.`);

/** `silentFor` is set if it gave up before the end. */
async function readUntilSilence(seconds: number): Promise<{ bytes: Buffer; silentFor?: number }> {
  const { stdin } = process;
  const silence = new Error('silence');
  const giveUpLater = () => setTimeout(() => stdin.destroy(silence), seconds * 1000);
  let deadline = giveUpLater();
  const notice = setTimeout(() => printError('Waiting for the piped input to end…'), NOTICE_AFTER_MS);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stdin as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_BYTES) throw refusal('INPUT_TOO_LARGE', 'may have at most 10 MiB');
      chunks.push(chunk);
      if (!chunk.toString().trim()) continue;
      clearTimeout(deadline);
      seconds = PATIENCE_SECONDS.onceStarted;
      deadline = giveUpLater();
    }
    return { bytes: Buffer.concat(chunks) };
  } catch (error) {
    if (error !== silence) throw error;
    return { bytes: Buffer.concat(chunks), silentFor: seconds };
  } finally {
    clearTimeout(deadline);
    clearTimeout(notice);
  }
}

export async function readPipedInput(hasTask: boolean): Promise<string> {
  // A terminal or /dev/null. Asking this way spares the start of process.stdin.
  if (fstatSync(0).isCharacterDevice()) return '';
  const { bytes, silentFor } = await readUntilSilence(PATIENCE_SECONDS[hasTask ? 'withTask' : 'withoutTask']);
  const text = decodeText(bytes).trimEnd();
  if (text.includes('\0')) throw refusal('INPUT_NOT_TEXT', 'must be UTF-8 text');
  if (decodingProblem(text))
    printError('warning: Some characters of the piped input are unreadable. Convert it to UTF-8 with iconv.');
  if (!silentFor) return text;
  const next = text ? 'Going on with what came so far.' : 'Add "< /dev/null" to skip this wait.';
  printError(`warning: The piped input was silent for ${silentFor} seconds. ${next}`);
  return text && `${text}\n[The input had not ended, and may be incomplete.]`;
}
