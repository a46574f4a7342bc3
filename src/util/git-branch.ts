// Reads the branch without running git, which would obey the repository's config and take milliseconds.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

const MAX_BYTES = 4096;

/** A command may have put anything here, such as a pipe that never ends. */
function readSmallFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_BYTES ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

/** `undefined` outside a repository, on a detached head, and where git keeps its references in a reftable. */
export function gitBranch(folder: string): string | undefined {
  const entry = join(folder, '.git');
  if (!existsSync(entry)) return dirname(folder) === folder ? undefined : gitBranch(dirname(folder));
  const gitFolder = resolve(folder, /^gitdir: (.+)/.exec(readSmallFile(entry))?.[1] ?? entry);
  return /^ref: refs\/heads\/([^.\s]\S*)/.exec(readSmallFile(join(gitFolder, 'HEAD')))?.[1];
}
