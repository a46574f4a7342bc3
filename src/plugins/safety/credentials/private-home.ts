import { chmodSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Host } from '../../../contracts/host.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';

const OTHERS_ACCESS = 0o077;
const STICKY = 0o1000;

/**
 * Closes a `$DSH_HOME` that was there before dsh, without touching what is in it. A folder that plainly has other
 * uses, such as /tmp or the user's home, keeps its mode; what dsh makes in it is private all the same.
 */
export function makeHomePrivate({ home, workspace }: Host): void {
  const stats = statSync(home, { throwIfNoEntry: false });
  if (!stats?.isDirectory() || stats.uid !== process.getuid?.() || !(stats.mode & OTHERS_ACCESS)) return;
  const folder = realpathSync(home);
  if (stats.mode & STICKY || isWithin(folder, realPath(homedir())) || isWithin(folder, workspace)) return;
  chmodSync(folder, stats.mode & ~OTHERS_ACCESS);
}
