// Nothing tells who made a file. Its birth time tells when, which is evidence only if a tool call was running then.
import { lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Danger } from './dangers.ts';
import type { Sighted } from './ledger.ts';

export interface CallTime {
  from: number;
  until: number;
}

/** `calls` are those that had no mount for the path. */
export function isEvidentlyAgents(danger: Danger, found: Sighted, calls: readonly CallTime[]): boolean {
  const callAt = (time = 0) => calls.findLast(({ from, until }) => from <= time && time <= until);
  if (!callAt(danger.stats.birthtimeMs)) return false;
  if (found.formerLink !== undefined || found.kind === 'git-hooks' || found.kind === 'git-entry') return true;
  // Editors and git save by replacing, so a young file may hold the user's old text.
  if (found.kind !== 'git-config' || !danger.rest) return found.isNew;
  if (found.isNew && basename(found.path) === 'config.worktree') return true;
  const born = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.birthtimeMs;
  const folder = dirname(found.path);
  // Any folder can become a git folder, and `refs` is as old as the repository.
  const making = callAt(born(join(folder, 'refs')) ?? born(folder));
  return making !== undefined && danger.stats.ctimeMs <= making.until;
}
