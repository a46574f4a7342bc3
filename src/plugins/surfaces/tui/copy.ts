// Puts text on the clipboard of the machine that the user sits at.
import { execa } from 'execa';
import type { Host } from '../../../contracts/host.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { DshError } from '../../../util/errors.ts';
import { findProgram, trustedPath } from '../../../util/programs.ts';
import { manner } from '../../../view/wording.ts';

const PROGRAM_TIMEOUT_MS = 3000;
/** Several terminals drop a sequence of over 100,000 bytes without a word, and base64 adds a third. */
const MOST_SEQUENCE_BYTES = 74_000;

function programsFor({ SSH_CONNECTION, WAYLAND_DISPLAY, DISPLAY }: Host['inheritedEnv']): string[][] {
  return [
    process.platform === 'darwin' && !SSH_CONNECTION && ['pbcopy'],
    WAYLAND_DISPLAY && ['wl-copy'],
    DISPLAY && ['xclip', '-selection', 'clipboard'],
    DISPLAY && ['xsel', '--clipboard', '--input'],
  ].filter((program) => Array.isArray(program));
}

async function copyByProgram(host: Host, text: string): Promise<boolean> {
  for (const [name = '', ...args] of programsFor(host.inheritedEnv)) {
    const file = findProgram(name, trustedPath(host));
    if (!file) continue;
    // These stay behind to serve the text, and would hold a pipe open.
    const { failed } = await execa(file, args, {
      input: text,
      stdout: 'ignore',
      stderr: 'ignore',
      reject: false,
      timeout: PROGRAM_TIMEOUT_MS,
      extendEnv: false,
      env: scrubEnvironment(host),
    });
    if (!failed) return true;
  }
  return false;
}

export async function copy(host: Host | undefined, text: string): Promise<'copied' | 'sent'> {
  if (host && (await copyByProgram(host, text))) return 'copied';
  if (manner.isDumb)
    throw new DshError('NO_CLIPBOARD', 'This terminal has no clipboard. /export saves to a file.');
  const bytes = Buffer.from(text);
  if (bytes.length > MOST_SEQUENCE_BYTES)
    throw new DshError(
      'TOO_LONG',
      "That is too long for the terminal's clipboard. /export saves it to a file.",
    );
  process.stdout.write(`\x1b]52;c;${bytes.toString('base64')}\x07`);
  return 'sent';
}
