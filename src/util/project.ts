// Where a project and its user keep their settings.
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { existsIn } from './files.ts';
import { isWithin } from './paths.ts';
import { realPath } from './real-path.ts';

/** From the root of the file system down to `folder`. */
export const lineage = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [...lineage(dirname(folder)), folder];

/** From the top of the workspace's repository, if it has one, down to the workspace. */
export function projectFolders(workspace: string): string[] {
  const folders = lineage(workspace);
  return folders.slice(folders.findLastIndex((folder) => existsIn(folder, '.git')));
}

/** A repository of dotfiles does not make the user's settings a project's, and anybody can make one of /tmp. */
const isTooWide = (folder: string) =>
  [realPath(homedir()), realPath('/tmp')].some((each) => isWithin(folder, each));

/** Where a project's settings may lie, the nearest first. */
export const settingsFolders = (workspace: string): string[] =>
  projectFolders(workspace)
    .filter((folder) => folder === workspace || !isTooWide(folder))
    .reverse();

/** The nearest of those that has this path, or else the workspace. */
export const folderWith = (path: string, workspace: string): string =>
  settingsFolders(workspace).find((folder) => existsIn(folder, path)) ?? workspace;
