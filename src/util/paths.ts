import { homedir } from 'node:os';
import { basename, isAbsolute, join, relative, sep } from 'node:path';
import { sha256 } from './hash.ts';

/** Absolute, with no empty or dotted step, so that it can be compared as text. */
const isPlain = (path: string) => sep === '/' && /^(?:\/(?!\.\.?(?:\/|$))[^/]+)+$/.test(path);

/** Whether `path` is `folder` or lies below it. Both are absolute; links are not resolved. */
export function isWithin(folder: string, path: string): boolean {
  // This runs dozens of times in a step, and `relative` is slow.
  if (isPlain(folder) && isPlain(path)) return path === folder || path.startsWith(`${folder}/`);
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** A path as people write it: relative inside `workspace`, with `~` inside the home folder. */
export function displayPath(path: string, workspace?: string): string {
  // A search names thousands of files, and `relative` would cost more than finding them.
  if (workspace && path.startsWith(`${workspace}/`) && isPlain(path)) return path.slice(workspace.length + 1);
  if (workspace && isWithin(workspace, path)) return relative(workspace, path) || '.';
  return isWithin(homedir(), path) ? join('~', relative(homedir(), path)) : path;
}

/** Where dsh keeps what it stores about one workspace. */
export function workspaceFolder(home: string, workspace: string): string {
  const name = basename(workspace)
    .replace(/[^\w.-]+/g, '_')
    .slice(0, 40);
  return join(home, 'workspaces', `${name || 'root'}-${sha256(workspace).slice(0, 10)}`);
}

/** How the folder that holds a repository's worktrees ends. */
export const WORKTREES = '.worktrees';

/** The name of the worktree that a folder lies in. */
export const worktreeNameOf = (workspace: string): string | undefined =>
  workspace.split(sep).findLast((_, index, steps) => steps[index - 1]?.endsWith(WORKTREES));
