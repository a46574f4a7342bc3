// Plain output, for everything but the interactive interface.
import { stripControls } from './text.ts';

const withNewline = (text: string) => (text.endsWith('\n') ? text : `${text}\n`);

function write(data: string | Buffer): Promise<void> {
  const { stdout } = process;
  // A reader that has gone, as `head` does, is not an error.
  if (stdout.listenerCount('error') === 0) stdout.on('error', () => undefined);
  return new Promise((resolve, reject) => {
    stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
      if (error && error.code !== 'EPIPE') reject(error);
      else resolve();
    });
  });
}

/** A pipe gets the text as it is, and a terminal gets it without control codes. Resolves once it is written. */
export const printOutput = (text: string): Promise<void> =>
  write(withNewline(process.stdout.isTTY ? stripControls(text) : text));

/** A pipe gets exactly these bytes. */
export const printBytes = (bytes: Buffer): Promise<void> =>
  process.stdout.isTTY ? printOutput(bytes.toString()) : write(bytes);

export function printError(text: string): void {
  console.error(stripControls(text));
}
