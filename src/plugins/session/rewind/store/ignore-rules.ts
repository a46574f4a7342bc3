// Which paths git would ignore. Each repository, nested or around the workspace, has rules of its own.
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { runGit, type GitRun } from '../../../../shared/run-git.ts';
import { orNothing } from '../../../../util/errors.ts';
import { gitFolderOf } from '../../../../util/git-files.ts';
import { isWithin } from '../../../../util/paths.ts';
import { realPath } from '../../../../util/real-path.ts';
import { MEBIBYTE } from './entry.ts';
import { bytesOf, foldersAbove, routeFrom } from './names.ts';
import type { Place } from './store.ts';

/** A config file may include a pipe. */
const CONFIG_TIMEOUT_MS = 5000;

/** For an absolute path. What `wasIgnored` stays so even if git has begun to track it. */
export type IsIgnored = (path: string, isFolder: boolean, wasIgnored: boolean) => Promise<boolean>;

interface Repository {
  root: string;
  gitFolder: string;
}

interface Rules {
  repository?: Repository;
  /** The one that wins comes first. */
  layers: readonly { base: string; patterns: Ignore }[];
}

/** Git, too, goes on without a file that it cannot read. A pipe of that name would never end. */
function readSmall(path: string): string {
  const stats = orNothing(() => lstatSync(bytesOf(path), { throwIfNoEntry: false }));
  if (!stats?.isFile() || stats.size >= MEBIBYTE) return '';
  return new TextDecoder().decode(orNothing(() => readFileSync(bytesOf(path))));
}

function repositoryAt(root: string): Repository | undefined {
  const entry = join(root, '.git');
  if (!existsSync(bytesOf(entry))) return undefined;
  return { root, gitFolder: gitFolderOf(entry, readSmall(entry)) };
}

const layerOf = (base: string, text: string) =>
  text ? [{ base, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }] : [];

function matches({ layers }: Rules, path: string, isFolder: boolean): boolean {
  for (const { base, patterns } of layers) {
    const { ignored, unignored } = patterns.test(routeFrom(base, path) + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The user's global ignore file. Only this reads their config, and `git config` runs nothing that it names. */
async function globalExcludes(run: GitRun, inherited: NodeJS.ProcessEnv): Promise<string> {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM } = inherited;
  const own = { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM };
  const env = { ...run.env, ...own, HOME: homedir() };
  const query = ['config', '--path', '--get', 'core.excludesFile'];
  return runGit(query, { ...run, env, timeout: CONFIG_TIMEOUT_MS }).then(
    (path) => resolve(run.cwd, path.toString().trimEnd()),
    () => join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore'),
  );
}

/** Gives a function that tells the rules in a folder. It reads each file once. */
function rulesReader(workspace: string, defaults: string): (folder: string) => Rules {
  const byFolder = new Map<string, Rules>();
  function read(folder: string): Rules {
    const around = dirname(folder) === folder ? undefined : rulesIn(dirname(folder));
    const own = layerOf(folder, readSmall(join(folder, '.gitignore')));
    const repository = repositoryAt(folder);
    // A home folder under git often ignores everything, the projects in it included.
    const inherits =
      around && (folder !== workspace || (around.repository && !matches(around, folder, true)));
    if (inherits && !repository) return { ...around, layers: [...own, ...around.layers] };
    const excluded = repository ? readSmall(join(repository.gitFolder, 'info', 'exclude')) : '';
    return { repository, layers: [...own, ...layerOf(folder, `${defaults}\n${excluded}`)] };
  }
  function rulesIn(folder: string): Rules {
    const rules = byFolder.get(folder) ?? read(folder);
    byFolder.set(folder, rules);
    return rules;
  }
  return rulesIn;
}

/** Gives a function that reads the rules as they are now, for one snapshot. Git is asked only the first time. */
export function ignoreRules({ workspace, config, git }: Place, run: GitRun, inherited: NodeJS.ProcessEnv) {
  let excludesFile: Promise<string> | undefined;
  const trackedIn = new Map<string, Promise<Set<string>>>();

  /** The files that a repository tracks although it ignores them, and their folders. Its index is read as plain data. */
  async function trackedAnyway({ root, gitFolder }: Repository, defaults: readonly string[]) {
    // Given this way, a negation would outrank the .gitignore files.
    const excludes = defaults.filter((line) => /^[^!#]/.test(line)).map((pattern) => `--exclude=${pattern}`);
    const args = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard', ...excludes];
    // If this fails, those files count as ignored, and a rewind names them as such.
    const paths = await git(args, { index: join(gitFolder, 'index'), workTree: root }).catch(() => []);
    return new Set(paths.flatMap((path) => [path, ...foldersAbove(path)]).map((path) => join(root, path)));
  }

  return async (): Promise<IsIgnored> => {
    const global = readSmall(realPath(await (excludesFile ??= globalExcludes(run, inherited))));
    const defaults = [...config.ignore, ...global.split(/\r?\n/)];
    const rulesIn = rulesReader(workspace, defaults.join('\n'));
    return async (path, isFolder, wasIgnored) => {
      if (isFolder && isWithin(path, workspace)) return false;
      const { repository, ...rules } = rulesIn(dirname(path));
      if (!matches(rules, path, isFolder)) return false;
      if (!repository || wasIgnored) return true;
      const tracked = trackedIn.get(repository.root) ?? trackedAnyway(repository, defaults);
      trackedIn.set(repository.root, tracked);
      return !(await tracked).has(path);
    };
  };
}
