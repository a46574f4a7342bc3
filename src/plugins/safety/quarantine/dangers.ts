// What in a protected path the host would run. A plain `git init`, `clone` or `worktree add` makes none of it.
import * as fs from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { ProtectedPath } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { ifExists } from '../../../util/errors.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';
import { formatSettings, isHarmless, parseSettings, templateFolder, type Setting } from './git-config.ts';

export const SIZE_LIMIT_BYTES = 1024 * 1024;

export interface Danger {
  path: string;
  stats: fs.Stats;
  /** What of a config file can stay, and the settings that cannot. */
  rest?: { original: Buffer; text: Buffer; without: string[] };
}

interface Surroundings {
  ctx: Context;
  /** Whether commands may write there anyway. */
  isWritable: (path: string) => boolean;
  /** What the config file held when it was last accepted. */
  accepted?: Buffer;
}

/** A command could take away its owner's rights, to keep dsh from looking or from moving. */
export function regainAccess(path: string, rights: number): void {
  try {
    fs.accessSync(path, rights);
  } catch {
    fs.chmodSync(path, fs.statSync(path).mode | (rights << 6));
  }
}

export function contentOf(path: string): Buffer {
  const { R_OK, O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  regainAccess(path, R_OK);
  // It may have become a named pipe by now.
  const descriptor = fs.openSync(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  try {
    return fs.readFileSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Whether a folder's config and hooks are among the protected paths. */
const isGitFolder = (folder: string, { ctx }: Surroundings) =>
  ctx.sandbox.protectedPaths().some(({ path, kind }) => kind === 'git-hooks' && dirname(path) === folder);

/** Where a path that is written in `file` leads. Not joined, since `..` may follow a link. */
const targetOf = (named: string, file: string) =>
  realPath(isAbsolute(named) ? named : `${dirname(file)}/${named}`);

/** The user's own file, from which git would have copied a hook, a `hooks` link or a config file. */
function originalOf(path: string, { ctx, isWritable }: Surroundings): string | undefined {
  const [name, parent] = [basename(path), dirname(path)];
  let original;
  if (name !== 'config.worktree') {
    const template = templateFolder(ctx.host);
    const inner = basename(parent) === 'hooks' ? 'hooks' : '';
    if (isAbsolute(template)) original = join(realPath(join(template, inner)), name);
  } else if (basename(dirname(parent)) === 'worktrees') original = join(parent, '../..', name);
  return original && !isWritable(original) ? original : undefined;
}

/** Git makes a copy a moment before it fills it. */
export function isCopy({ path, stats }: Danger, around: Surroundings): boolean {
  const original = originalOf(path, around);
  const model = original && fs.lstatSync(original, { throwIfNoEntry: false });
  if (!model) return false;
  if (stats.isSymbolicLink())
    return model.isSymbolicLink() && fs.readlinkSync(path) === fs.readlinkSync(original);
  if (!stats.isFile() || !model.isFile()) return false;
  return stats.size === 0 || (stats.size === model.size && contentOf(path).equals(fs.readFileSync(original)));
}

/** No hook has a dot in its name. */
function hooksIn(folder: string): Danger[] {
  regainAccess(folder, fs.constants.R_OK | fs.constants.X_OK);
  return fs.readdirSync(folder).flatMap((name) => {
    const stats = !name.includes('.') && fs.lstatSync(`${folder}/${name}`, { throwIfNoEntry: false });
    return stats && !stats.isDirectory() ? { path: `${folder}/${name}`, stats } : [];
  });
}

function dangersInConfig(whole: Danger, around: Surroundings): Danger[] {
  const { host } = around.ctx;
  const original = contentOf(whole.path);
  const settings = parseSettings(host, original);
  const isPlain = (setting: Setting) =>
    setting.key === 'core.worktree'
      ? around.isWritable(targetOf(setting.value ?? '', whole.path))
      : isHarmless(setting);
  if (settings.every(isPlain)) return [];
  const model = originalOf(whole.path, around);
  const earlier = [around.accepted, model && ifExists(() => fs.readFileSync(model))];
  const known = earlier.flatMap((text) => (text ? parseSettings(host, text) : []));
  const canStay = (setting: Setting) =>
    isPlain(setting) || known.some(({ key, value }) => key === setting.key && value === setting.value);
  const without = [...new Set(settings.filter((setting) => !canStay(setting)).map(({ key }) => key))];
  if (without.length === 0) return [];
  return [{ ...whole, rest: { original, text: formatSettings(settings.filter(canStay)), without } }];
}

/** A submodule's or a worktree's `.git` file points into the repository that it belongs to, and says no more. */
function pointsHome(pointer: string, around: Surroundings): boolean {
  const text = contentOf(pointer).toString();
  const named = /^gitdir: ([^\n\r]+)\n?$/.exec(text)?.[1];
  if (named === undefined) return text === '';
  const target = targetOf(named, pointer);
  const owner = /^(.*?\/\.git)\/(?:modules|worktrees)\//.exec(target)?.[1];
  return (
    owner !== undefined &&
    isGitFolder(owner, around) &&
    around.isWritable(target) &&
    !isWithin(pointer, target)
  );
}

/** Git makes the file a moment before it fills it. */
const isWorktreesCommondir = (path: string, around: Surroundings) =>
  basename(dirname(dirname(path))) === 'worktrees' &&
  isGitFolder(resolve(path, '../../..'), around) &&
  ['', '../..\n'].includes(contentOf(path).toString());

export function dangersIn({ path, kind }: ProtectedPath, stats: fs.Stats, around: Surroundings): Danger[] {
  const whole = { path, stats };
  if (kind === 'whole' || stats.isSymbolicLink()) return [whole];
  if (kind === 'git-hooks') return stats.isDirectory() ? hooksIn(path) : [];
  if (stats.isDirectory()) return [];
  if (!stats.isFile() || stats.size > SIZE_LIMIT_BYTES) return [whole];
  if (kind === 'git-config') return dangersInConfig(whole, around);
  return (kind === 'git-entry' ? pointsHome : isWorktreesCommondir)(path, around) ? [] : [whole];
}
