// Git often does a part of its job before it meets a protected path, and names a path whose grant would not help.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { SandboxPolicy } from '../../../contracts/sandbox.ts';
import { isGitPath, ruleAt } from '../../../shared/policy-paths.ts';
import { isWithin } from '../../../util/paths.ts';

/** A deleted branch leaves a section that nothing reads, and git keeps a submodule's folder in any case. */
const HARMLESS =
  /^error: could not write config file .*\nwarning: update of config-file failed$|^warning: unable to rmdir .*/gim;

/** The `.git` of the outermost repository around `cwd`. That of a linked worktree lies elsewhere. */
export function repositoryFolder({ rules }: SandboxPolicy, cwd: string): string | undefined {
  const isConfig = (path: string) => path.endsWith('/.git/config') && existsSync(path);
  const folders = rules.flatMap(({ path }) => (isConfig(path) ? dirname(path) : []));
  return folders.find((folder) => isWithin(dirname(folder), cwd)) ?? folders[0];
}

/** The folder to ask for in place of a path of git's that could not be written. */
export function folderToOpen({ rules }: SandboxPolicy, path: string): string | undefined {
  if (!isGitPath(path)) return undefined;
  const isOpen = (folder: string) => ruleAt(rules, folder).access === 'write';
  // With only its git folder open, git would stop halfway through the worktree.
  const top = /^(.+?)\/\.git\/.*\.lock$/.exec(path)?.[1];
  if (top !== undefined && !isOpen(`${top}/.git`)) return top;
  return isOpen(path) && rules.some((rule) => isWithin(path, rule.path) && !isOpen(rule.path))
    ? path
    : undefined;
}

/** What to run where running the command again would not help. Some versions of git claim success after the error. */
const HALFWAY: [signs: RegExp[], next: string][] = [
  [
    [/^error: could not write config file/m, /Switched to a new branch|unable to write upstream/i],
    'The branch has no upstream. If it needs one, run `git branch -u REMOTE/BRANCH BRANCH`',
  ],
  [
    [/^fatal: branch is renamed, but update of config/im],
    'The branch is renamed. If it had an upstream, run `git config --rename-section branch.OLD branch.NEW`',
  ],
  [
    [/^fatal: could not open '.*\/\.git' for writing/m],
    'If `git mv` stopped halfway, move the folder back with `mv` and undo its change to .gitmodules. Then run the command again',
  ],
];

/** What to run next, or else the output less the errors that do not matter. */
export function gitAdvice(output: string): { output: string; next?: string } {
  const [, next] = HALFWAY.find(([signs]) => signs.every((sign) => sign.test(output))) ?? [];
  return { output: next ? output : output.replace(HARMLESS, ''), next };
}
