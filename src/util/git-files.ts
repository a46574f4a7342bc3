import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { orNothing } from './errors.ts';

const MAX_BYTES = 100_000;

/** Empty unless it is a small file. A command may have put anything here, such as a pipe that never ends. */
export function readGitFile(path: string, maxBytes = MAX_BYTES): string {
  const stats = orNothing(() => statSync(path, { throwIfNoEntry: false }));
  return (stats?.isFile() && stats.size <= maxBytes && orNothing(() => readFileSync(path, 'utf8'))) || '';
}

/** The folder that git would use for a `.git` entry: the one that it names if it is a file, and else itself. */
export function gitFolderOf(entry: string, text = readGitFile(entry)): string {
  const named = /^gitdir: (.+)/.exec(text)?.[1];
  return named === undefined ? entry : resolve(dirname(entry), named);
}
