// Reads the branch without running git, which would obey the repository's config and take milliseconds.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gitFolderOf, readGitFile } from './git-files.ts';

/** `undefined` outside a repository, on a detached head, and where git keeps its references in a reftable. */
export function gitBranch(folder: string): string | undefined {
  const entry = join(folder, '.git');
  if (!existsSync(entry)) return dirname(folder) === folder ? undefined : gitBranch(dirname(folder));
  return /^ref: refs\/heads\/([^.\s]\S*)/.exec(readGitFile(join(gitFolderOf(entry), 'HEAD')))?.[1];
}
