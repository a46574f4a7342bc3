// Finds the git folders of a workspace without running git, which would obey the repository's config.
import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { orNothing } from '../../../util/errors.ts';
import { existsIn } from '../../../util/files.ts';
import { readGitFile, gitFolderOf } from '../../../util/git-files.ts';
import { isWithin } from '../../../util/paths.ts';
import { resolved } from './presence.ts';

interface Repository {
  /** The top of its worktree. */
  top: string;
  /** The worktree's own git folder, and the one that it shares if that is another. */
  folders: string[];
}

const entryAt = (path: string) => orNothing(() => lstatSync(path, { throwIfNoEntry: false }));

/** A command can write a `.git` file that points anywhere, so only a folder that points back is believed. */
function foldersBehind(pointer: string): string[] {
  const folder = resolved(gitFolderOf(pointer));
  const namedIn = (file: string, pattern = /(.+)/) => {
    const target = pattern.exec(readGitFile(join(folder, file)))?.[1];
    return target && orNothing(() => realpathSync.native(resolve(folder, target)));
  };
  if (isWithin(dirname(pointer), folder)) return [];
  if (namedIn('config', /^\s*worktree = (.+)/m) === dirname(pointer)) return [folder];
  const common = namedIn('commondir');
  const isWorktree = common && dirname(folder) === join(common, 'worktrees');
  return isWorktree && namedIn('gitdir') === pointer ? [folder, common] : [];
}

export function repositoryAt(top: string): Repository | undefined {
  const entry = join(top, '.git');
  const stats = entryAt(entry);
  if (stats?.isFile()) return { top, folders: foldersBehind(entry) };
  return stats?.isDirectory() && existsIn(entry, 'HEAD') ? { top, folders: [entry] } : undefined;
}

export const findRepository = (folder: string): Repository | undefined =>
  repositoryAt(folder) ?? (dirname(folder) === folder ? undefined : findRepository(dirname(folder)));

function subfolders(folder: string): string[] {
  if (!existsSync(folder) || entryAt(folder)?.isSymbolicLink()) return [];
  const entries = orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => folder + sep + name);
}

/** A git folder, and those of its submodules and linked worktrees, which lie inside it. */
export function withNestedFolders(gitFolder: string): string[] {
  const modulesIn = (folder: string): string[] =>
    subfolders(folder).flatMap((inner) =>
      existsIn(inner, 'HEAD') ? withNestedFolders(inner) : modulesIn(inner),
    );
  return [gitFolder, ...subfolders(`${gitFolder}${sep}worktrees`), ...modulesIn(`${gitFolder}${sep}modules`)];
}
