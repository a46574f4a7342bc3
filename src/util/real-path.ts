import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { ifExists } from './errors.ts';

/** Where an absolute path leads once every link is followed, even if its end does not exist yet. */
export function realPath(path: string): string {
  const existing = ifExists(() => realpathSync.native(path));
  if (existing !== undefined || dirname(path) === path) return existing ?? path;
  const folder = realPath(dirname(path));
  const entry = join(folder, basename(path));
  if (!ifExists(() => lstatSync(entry))?.isSymbolicLink()) return entry;
  // Not joined, since `..` after a link means the parent of that link's target.
  const target = readlinkSync(entry);
  return realPath(isAbsolute(target) ? target : folder + sep + target);
}

/** Makes a path absolute as people write it: from `base`, or from the home folder after `~`. */
export const expandPath = (path: string, base: string): string =>
  /^~(?:$|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);

/** The real path of a folder, or `undefined` if no folder is there. */
export const realFolder = (path: string): string | undefined =>
  ifExists(() => (statSync(path).isDirectory() ? realpathSync(path) : undefined));
