// Finds the git folders of a workspace without running git, which would obey the repository's config.
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isWithin } from '../../../util/paths.ts';

export interface Repository {
  /** The top of its worktree. */
  top?: string;
  /** The `.git` file that points to `folders`, in a linked worktree or a submodule. */
  pointer?: string;
  /** The worktree's own git folder, and the one that it shares if that is another. */
  folders: string[];
}

const POINTER_LIMIT_BYTES = 100_000;

/** The real path that a file names in the first group of `pattern`. */
function follow(file: string, pattern: RegExp): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > POINTER_LIMIT_BYTES) return undefined;
    const target = pattern.exec(readFileSync(file, 'utf8'))?.[1];
    return target && realpathSync.native(resolve(dirname(file), target));
  } catch {
    return undefined;
  }
}

/** A command can write a `.git` file that points anywhere, so only a folder that points back is believed. */
function foldersBehind(pointer: string): string[] {
  const folder = follow(pointer, /^gitdir: (.+)/);
  if (!folder || isWithin(dirname(pointer), folder)) return [];
  if (follow(join(folder, 'config'), /^\s*worktree = (.+)/m) === dirname(pointer)) return [folder];
  const common = follow(join(folder, 'commondir'), /(.+)/);
  const isWorktree = common && dirname(folder) === join(common, 'worktrees');
  return isWorktree && follow(join(folder, 'gitdir'), /(.+)/) === pointer ? [folder, common] : [];
}

export function findRepository(folder: string): Repository {
  return (
    repositoryAt(folder) ?? (dirname(folder) === folder ? { folders: [] } : findRepository(dirname(folder)))
  );
}

export function repositoryAt(top: string): Repository | undefined {
  const entry = join(top, '.git');
  const stats = existsSync(entry) ? lstatSync(entry) : undefined;
  if (stats?.isFile()) return { top, pointer: entry, folders: foldersBehind(entry) };
  return stats?.isDirectory() && existsSync(join(entry, 'HEAD')) ? { top, folders: [entry] } : undefined;
}

/** The folder that git would use for a `.git` entry, whether or not it is to be believed. */
export const folderNamedBy = (entry: string): string =>
  existsSync(entry) ? (follow(entry, /^gitdir: (.+)/) ?? realpathSync.native(entry)) : entry;

function subfolders(folder: string): string[] {
  try {
    if (!existsSync(folder) || lstatSync(folder).isSymbolicLink()) return [];
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

/** A git folder, and those of its submodules and linked worktrees, which lie inside it. */
export function withNestedFolders(gitFolder: string): string[] {
  const modulesIn = (folder: string): string[] =>
    subfolders(folder).flatMap((inner) =>
      existsSync(join(inner, 'HEAD')) ? withNestedFolders(inner) : modulesIn(inner),
    );
  return [gitFolder, ...subfolders(join(gitFolder, 'worktrees')), ...modulesIn(join(gitFolder, 'modules'))];
}
