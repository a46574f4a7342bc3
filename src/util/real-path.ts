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

export const startsAtHome = (path: string): boolean => /^~(?:$|[/\\])/.test(path);

/** Puts the home folder in place of a leading `~`, and changes nothing else. */
export const expandHome = (path: string): string =>
  startsAtHome(path) ? homedir() + sep + path.slice(2) : path;

/** Makes a path absolute as people write it: from `base`, or from the home folder after `~`. */
export const expandPath = (path: string, base: string): string => resolve(base, expandHome(path));

/** The real path of a folder, or `undefined` if no folder is there. */
export const realFolder = (path: string): string | undefined =>
  ifExists(() => (statSync(path).isDirectory() ? realpathSync(path) : undefined));
