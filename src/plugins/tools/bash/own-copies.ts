// A command that changes the user's file in /tmp or in a cache succeeds, and changes only the session's copy.
import { existsSync, lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Caller, Sandbox } from '../../../contracts/sandbox.ts';
import { orNothing } from '../../../util/errors.ts';
import { expandPath } from '../../../util/real-path.ts';

const MOST_PATHS = 50;

/** Relative ones count only once the command has left the workspace's top. */
function pathsIn(command: string, workdir: string | undefined): string[] {
  const words = command.replace(/\$\{?HOME\}?"?(?=\/)/g, '~').split(/[\s'"<>|;&()=]+/);
  const paths = new Set<string>();
  let folder = workdir;
  for (const [index, word] of words.entries()) {
    if (paths.size === MOST_PATHS) break;
    if (folder === undefined && !/^~?\//.test(word)) continue;
    const path = expandPath(word, folder ?? '/');
    if (words[index - 1] === 'cd') folder = path;
    paths.add(path);
  }
  return [...paths];
}

/** A new name right in /tmp is the model's scratch file. */
const concernsUser = (path: string) =>
  path !== '/tmp' && existsSync(dirname(path) === '/tmp' ? path : dirname(path));

const changeTime = (path: string) => orNothing(() => lstatSync(path, { throwIfNoEntry: false })?.ctimeMs);

/** Call it before the command starts. What it gives tells which of the named paths have since changed in a copy. */
export async function watchOwnCopies(sandbox: Sandbox, caller: Caller, command: string, workdir?: string) {
  const watched: { path: string; copy: string; before?: number }[] = [];
  for (const path of pathsIn(command, workdir)) {
    const copy = await sandbox.hostPath(caller, path);
    if (copy !== path && concernsUser(path)) watched.push({ path, copy, before: changeTime(copy) });
  }
  return (): string[] => {
    const changed = watched.filter(({ copy, before }) => changeTime(copy) !== before).map(({ path }) => path);
    return changed.filter((path) => !changed.some((inner) => inner.startsWith(`${path}/`)));
  };
}

export const ownCopyHint = (paths: readonly string[]): string =>
  `[sandbox: only dsh's own copy of ${paths.join(', ')} changed, which the user cannot see]\nIf the change is for the user, run the command again with a write(PATH) grant and a justification.`;
