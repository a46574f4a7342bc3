// Lets the user change a text in their own editor.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { Host } from '../../../contracts/host.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { DshError } from '../../../util/errors.ts';
import { trustedPath } from '../../../util/programs.ts';
import { readText } from '../../../util/text.ts';

const isWindows = process.platform === 'win32';
const LATE_SIGNAL_MS = 50;

/** Ctrl+C is a signal while the editor has the terminal, and is meant for it. Gives the way to listen again. */
function ignoreInterrupts(): () => Promise<void> {
  const listeners = process.listeners('SIGINT');
  const ignore = () => undefined;
  process.on('SIGINT', ignore);
  for (const listener of listeners) process.off('SIGINT', listener);
  return async () => {
    // The Ctrl+C that ended the editor may reach dsh only after the news of that end.
    await sleep(LATE_SIGNAL_MS);
    for (const listener of listeners) process.on('SIGINT', listener);
    process.off('SIGINT', ignore);
  };
}

/** Throws `EDITOR_FAILED`. The editor needs the terminal to itself. */
export async function runEditor(host: Host, text: string): Promise<string> {
  const { VISUAL, EDITOR } = host.inheritedEnv;
  const editor = [VISUAL, EDITOR].find((name) => name?.trim()) ?? (isWindows ? 'notepad' : 'vi');
  // Not in the temporary folder, where a sandboxed command could put words into the user's mouth.
  mkdirSync(host.home, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(host.home, 'edit-'));
  const file = join(folder, 'message.md');
  const heedInterrupts = ignoreInterrupts();
  try {
    writeFileSync(file, text && `${text}\n`, { mode: 0o600 });
    // As for git, the variable is a piece of shell, such as `code --wait`.
    const command = `${editor} "${isWindows ? '%DSH_FILE%' : '$DSH_FILE'}"`;
    const { failed, exitCode, signal } = await execa(command, {
      shell: true,
      cwd: folder,
      stdio: 'inherit',
      reject: false,
      extendEnv: false,
      env: { ...scrubEnvironment(host), PATH: trustedPath(host), DSH_FILE: file },
    });
    if (!failed) return readText(file).replace(/\r\n?/g, '\n').replace(/\n$/, '');
    const cause =
      exitCode === 127
        ? 'was not found. Set VISUAL or EDITOR to one that is installed'
        : `ended with ${signal ?? `status ${exitCode ?? 'unknown'}`}, so nothing has changed`;
    throw new DshError('EDITOR_FAILED', `The editor "${editor}" ${cause}.`);
  } finally {
    await heedInterrupts();
    rmSync(folder, { recursive: true, force: true });
  }
}
