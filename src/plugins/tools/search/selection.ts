// Which files a search covers. ripgrep's own globs would override .gitignore, so they are matched here instead.
import { isAbsolute, join, relative } from 'node:path';
import picomatch from 'picomatch';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';

export interface Selection {
  /** The end of ripgrep's command line. */
  args: string[];
  includes(path: string): boolean;
}

/** A file type narrows by name early, and unlike a glob it respects .gitignore. */
function typeArgs(glob: string): string[] {
  const name = /(?:^|\/)([\w.*?-]*(?:\{[\w.*?-]+(?:,[\w.*?-]+)+\}[\w.*?-]*)?)$/.exec(glob)?.[1];
  return name && !name.includes('**') ? [`--type-add=chosen:${name}`, '--type=chosen'] : [];
}

/** The path from which a search starts. A pattern's leading folders are part of it. */
export function startOf(path: string, pattern?: string): { start: string; glob?: string } {
  if (!pattern?.includes('/') || pattern.startsWith('!')) return { start: path, glob: pattern };
  const { base, glob } = picomatch.scan(pattern, { unescape: true });
  const start = isAbsolute(base) || base.startsWith('~') ? base : join(path, base);
  return { start, glob: glob ? `./${glob}` : undefined };
}

export async function select(
  ctx: Context,
  caller: Caller,
  path: string,
  pattern?: string,
): Promise<Selection | undefined> {
  const { start, glob } = startOf(path, pattern);
  const root = await ctx.fs.resolve(caller, start);
  const info = await ctx.fs.stat(caller, root);
  if (!info && start !== path && (await ctx.fs.stat(caller, await ctx.fs.resolve(caller, path))))
    return undefined;
  if (!info) throw new DshError('FS_NOT_FOUND', `${path} does not exist.`);
  if (info.kind === 'special') throw new DshError('FS_NOT_FILE', `${start} is a pipe, a socket or a device.`);
  if (!glob || info.kind === 'file') return { args: ['--', root], includes: () => true };
  if (glob.startsWith('!')) return { args: [`--glob=${glob}`, '--', root], includes: () => true };
  const matches = picomatch(glob.includes('/') ? glob : `**/${glob}`, { dot: true, flags: 's' });
  return { args: [...typeArgs(glob), '--', root], includes: (file) => matches(relative(root, file)) };
}
