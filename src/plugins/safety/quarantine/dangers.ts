// What in a protected path the host would run. A plain `git init`, `clone` or `worktree add` makes none of it.
import {
  accessSync,
  chmodSync,
  closeSync,
  openSync,
  constants,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  type Stats,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { ProtectedPath } from '../../../contracts/sandbox.ts';
import { ifExists } from '../../../util/errors.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';
import { formatSettings, isHarmless, parseSettings, type Setting } from './git-config.ts';

const SIZE_LIMIT_BYTES = 1024 * 1024;

export interface Danger {
  path: string;
  stats: Stats;
  /** What of a config file can stay, and the settings that cannot. */
  rest?: { original: Buffer; text: Buffer; without: string[] };
}

export interface Surroundings {
  searchPath: () => string;
  /** Whether commands may write there anyway. */
  isWritable: (path: string) => boolean;
  /** Whether a folder's config and hooks are among the protected paths. */
  isGitFolder: (path: string) => boolean;
  /** The user's own file, of which this one may be a copy. */
  originalOf: (path: string) => string | undefined;
  /** What the config file held when it was last accepted. */
  accepted?: Buffer;
}

/** A command could take away its owner's rights, to keep dsh from looking or from moving. */
export function regainAccess(path: string, rights: number): void {
  try {
    accessSync(path, rights);
  } catch {
    chmodSync(path, statSync(path).mode | (rights << 6));
  }
}

export function contentOf(path: string): Buffer {
  regainAccess(path, constants.R_OK);
  // It may have become a named pipe by now.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** No hook has a dot in its name. */
function hooksIn(folder: string): Danger[] {
  regainAccess(folder, constants.R_OK | constants.X_OK);
  return readdirSync(folder)
    .filter((name) => !name.includes('.'))
    .map((name) => ({ path: join(folder, name), stats: lstatSync(join(folder, name)) }))
    .filter(({ stats }) => !stats.isDirectory());
}

/** Git makes a copy a moment before it fills it. */
export function isCopy({ path, stats }: Danger, original?: string): boolean {
  const model = original === undefined ? undefined : lstatSync(original, { throwIfNoEntry: false });
  if (original === undefined || !model) return false;
  if (stats.isSymbolicLink()) return model.isSymbolicLink() && readlinkSync(path) === readlinkSync(original);
  if (!stats.isFile() || !model.isFile()) return false;
  return stats.size === 0 || (stats.size === model.size && contentOf(path).equals(readFileSync(original)));
}

function dangersInConfig(whole: Danger, around: Surroundings): Danger[] {
  const { searchPath, isWritable } = around;
  const original = contentOf(whole.path);
  const settings = parseSettings(original, searchPath());
  const isPlain = (setting: Setting) =>
    setting.key === 'core.worktree'
      ? isWritable(
          realPath(`${setting.value?.startsWith('/') ? '' : dirname(whole.path)}/${setting.value ?? ''}`),
        )
      : isHarmless(setting);
  if (settings.every(isPlain)) return [];
  const model = around.originalOf(whole.path);
  const known = [
    around.accepted,
    model === undefined ? undefined : ifExists(() => readFileSync(model)),
  ].flatMap((text) => (text ? parseSettings(text, searchPath()) : []));
  const canStay = (setting: Setting) =>
    isPlain(setting) || known.some(({ key, value }) => key === setting.key && value === setting.value);
  const without = [...new Set(settings.filter((setting) => !canStay(setting)).map(({ key }) => key))];
  return without.length > 0
    ? [{ ...whole, rest: { original, text: formatSettings(settings.filter(canStay)), without } }]
    : [];
}

/** A submodule's or a worktree's `.git` file points into the repository that it belongs to. */
function pointsHome(pointer: string, { isGitFolder, isWritable }: Surroundings): boolean {
  const text = contentOf(pointer).toString();
  const named = /^gitdir: ([^\n\r]+)\n?$/.exec(text)?.[1];
  if (named === undefined) return text === '';
  const target = realPath(named.startsWith('/') ? named : `${dirname(pointer)}/${named}`);
  const owner = /^(.*?\/\.git)\/(?:modules|worktrees)\//.exec(target)?.[1];
  return (
    owner !== undefined && isGitFolder(owner) && isWritable(target) && !isWithin(resolve(pointer), target)
  );
}

export function dangersIn({ path, kind }: ProtectedPath, stats: Stats, around: Surroundings): Danger[] {
  const whole = { path, stats };
  if (kind === 'git-hooks')
    return stats.isSymbolicLink() ? [whole] : stats.isDirectory() ? hooksIn(path) : [];
  if (kind === 'whole' || stats.isSymbolicLink()) return [whole];
  if (stats.isDirectory()) return [];
  if (!stats.isFile() || stats.size > SIZE_LIMIT_BYTES) return [whole];
  if (kind === 'git-config') return dangersInConfig(whole, around);
  if (kind === 'git-entry') return pointsHome(path, around) ? [] : [whole];
  // Git makes the file a moment before it fills it.
  const isWorktrees =
    basename(dirname(dirname(path))) === 'worktrees' && around.isGitFolder(resolve(path, '../../..'));
  return isWorktrees && ['', '../..\n'].includes(contentOf(path).toString()) ? [] : [whole];
}
