// A command that changes the user's file in /tmp or in a cache succeeds, and changes only the session's copy.
import { existsSync, lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Caller, Sandbox } from '../../../contracts/sandbox.ts';
import { formatRule } from '../../../shared/rule-syntax.ts';
import { orNothing } from '../../../util/errors.ts';
import { expandPath } from '../../../util/real-path.ts';

const MOST_PATHS = 50;
const WORD = /(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s'"<>|;&()=\\])+/g;
/** From the first name that the shell has yet to fill in. */
const OPEN_END = /\/[^/]*[*?[$].*/;

const unquoted = (word: string) =>
  word
    .replace(/\\(.)|["']/g, '$1')
    .replace(/^\$\{?HOME\}?(?=\/)/, '~')
    .replace(OPEN_END, '');

/** Relative ones count only once the command has left the workspace's top. */
function pathsIn(command: string, workdir: string | undefined): string[] {
  const words = command.match(WORD)?.map(unquoted) ?? [];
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

const statOf = (path: string) => orNothing(() => lstatSync(path, { throwIfNoEntry: false }));

/** Until a command changes it, the copy follows the user's file, which another program may be writing. */
function followsOriginal(path: string, copy: string): boolean {
  const [early = 0, copied = 0, late = 0] = [path, copy, path].map((each) => statOf(each)?.ctimeMs);
  return early <= copied && copied <= late;
}

export interface OwnCopy {
  path: string;
  /** What a grant has to open. One for a file would not let `rm` or `sed -i` replace it. */
  folder: string;
}

/** Call it before the command starts. What it gives tells which of the named paths have since changed in a copy. */
export async function watchOwnCopies(sandbox: Sandbox, caller: Caller, command: string, workdir?: string) {
  const watched: { path: string; copy: string; before?: number }[] = [];
  for (const path of pathsIn(command, workdir)) {
    const copy = await sandbox.hostPath(caller, path);
    if (copy !== path && concernsUser(path)) watched.push({ path, copy, before: statOf(copy)?.ctimeMs });
  }
  return (): OwnCopy[] => {
    const changed = watched.flatMap(({ path, copy, before }) => {
      const now = statOf(copy);
      const staysFolder = now?.isDirectory() && existsSync(path);
      if (now?.ctimeMs === before || followsOriginal(path, copy)) return [];
      return { path, folder: staysFolder ? path : dirname(path) };
    });
    return changed.filter(({ path }) => !changed.some((inner) => inner.path.startsWith(`${path}/`)));
  };
}

export function ownCopyHint(copies: readonly OwnCopy[], workspace: string): string {
  const grants = new Set(copies.map(({ folder: path }) => formatRule({ kind: 'write', path }, workspace)));
  return `[sandbox: only dsh's own copy of ${copies.map(({ path }) => path).join(', ')} changed, which the user cannot see]
If the change is for the user, take back any file that you moved there, and make it again with grants: ${JSON.stringify([...grants])} and a justification. Calls without the grant go on seeing the copy.`;
}
