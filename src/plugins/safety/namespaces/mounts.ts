// Turns a policy's rules into mounts. Only what exists is mounted, since a mount point would be left behind.
import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Mount } from '../../../contracts/namespaces.ts';
import type { PathRule } from '../../../contracts/sandbox.ts';
import { isGitPath, privatePath, ruleAt } from '../../../shared/policy-paths.ts';

interface Sources {
  /** The private /tmp. */
  tmp: string;
  copies: ReadonlyMap<string, string>;
  /** An empty file. */
  blank: string;
}

const SPECIAL: Readonly<Record<string, 'proc' | 'dev'>> = { '/proc': 'proc', '/dev': 'dev' };

/** The folders strictly between two paths, outermost first. */
function between(outer: string, inner: string): string[] {
  const parent = dirname(inner);
  return parent === outer || parent === inner ? [] : [...between(outer, parent), parent];
}

/**
 * A mount point cannot be renamed. Otherwise `mv .git old` would make room for a new `.git/hooks`. Nor can a file be
 * renamed across one, so the folders above a repository stay free, and the quarantine sees to what takes its place.
 */
function foldersToPin(outer: string, { path, access }: PathRule): string[] {
  const folders = between(outer, path);
  if (access !== 'read' || !isGitPath(path)) return folders;
  return folders.filter((folder) => isGitPath(folder) || `${path}/`.startsWith(`${folder}/.git/`));
}

export function planMounts(rules: readonly PathRule[], sources: Sources): Mount[] {
  const mounted: PathRule[] = [];
  const mounts: Mount[] = [];
  const inCopy = (path: string) => privatePath(sources, path) ?? path;

  function mountOf({ path: target, access, private: isPrivate, standIn, tracked }: PathRule): Mount {
    const special = SPECIAL[target];
    if (special) return { kind: special, target };
    const source = isPrivate ? inCopy(target) : target;
    if (access !== 'none') return { kind: 'bind', source, target, writable: access === 'write' };
    // Git refuses to add a device.
    if (tracked) return { kind: 'bind', source: '/dev/null', target, writable: false };
    return lstatSync(target).isDirectory()
      ? { kind: 'empty', target }
      : { kind: 'bind', source: standIn ?? sources.blank, target, writable: false };
  }

  function add(rule: PathRule): void {
    mounts.push(mountOf(rule));
    mounted.push(rule);
  }

  /** Commands have had their way with a private folder, and a link there would send a mount elsewhere. */
  function prepareInCopy(outer: string, target: string): void {
    for (const path of [...between(outer, target), target]) {
      const stats = lstatSync(inCopy(path), { throwIfNoEntry: false });
      if (stats?.isSymbolicLink()) throw new Error(`${path} is a symbolic link in the session's own copy`);
      if (!stats && path !== target) mkdirSync(inCopy(path));
    }
  }

  for (const asked of rules) {
    // A cache that has no copy is the user's own.
    const rule: PathRule =
      asked.private && !privatePath(sources, asked.path) ? { path: asked.path, access: 'read' } : asked;
    const outer = ruleAt(mounted, rule.path);
    const changesNothing = outer.access === rule.access && outer.private === rule.private;
    const needsMount = rule.tracked ? rule.access === 'none' : !changesNothing;
    if (!needsMount || !existsSync(rule.path)) continue;
    if (outer.private) prepareInCopy(outer.path, rule.path);
    if (outer.access === 'write') for (const path of foldersToPin(outer.path, rule)) add({ ...outer, path });
    add(rule);
  }
  return mounts;
}
