// Takes a danger out of harm's way, and keeps it.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { contentOf, regainAccess, type Danger } from './dangers.ts';

const O_PATH = 0o10000000;

function move(from: string, to: string): void {
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    // Under another name it is harmless already, and stays so if the copy fails.
    const aside = `${from}.quarantined-${randomId(6)}`;
    fs.renameSync(from, aside);
    fs.cpSync(aside, to, { recursive: true, verbatimSymlinks: true });
    fs.rmSync(aside, { recursive: true });
  }
}

/** Gives the place where it is kept, unless it has changed since. `link` is what the path was a link to before. */
export function quarantine({ path, rest }: Danger, workspaceData: string, link?: string): string | undefined {
  // A command may still be running, and could swap a folder on the way for a link to another repository.
  const descriptor = fs.openSync(dirname(path), O_PATH | fs.constants.O_DIRECTORY);
  try {
    const folder = `/proc/self/fd/${descriptor}`;
    if (fs.readlinkSync(folder) !== dirname(path)) throw new Error('a link leads to its folder');
    regainAccess(folder, fs.constants.W_OK | fs.constants.X_OK);
    const moment = new Date().toISOString().replace(/:|\..*/g, '');
    const kept = join(workspaceData, 'quarantine', `${moment}-${randomId(4)}`, basename(path));
    fs.mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
    const pinned = join(folder, basename(path));
    if (rest) {
      const draft = `${pinned}.${randomId(6)}`;
      fs.writeFileSync(kept, rest.original);
      fs.writeFileSync(draft, rest.text, { flag: 'wx' });
      // Git may have written the next setting by now, and that must not be lost.
      if (!rest.original.equals(contentOf(pinned))) {
        for (const leftover of [draft, dirname(kept)]) fs.rmSync(leftover, { recursive: true });
        return undefined;
      }
      fs.renameSync(draft, pinned);
    } else move(pinned, kept);
    if (link !== undefined) fs.symlinkSync(link, pinned);
    return kept;
  } finally {
    fs.closeSync(descriptor);
  }
}
