// Which files a search covers. ripgrep's own globs would override .gitignore, so they are matched here instead.
import { dirname, isAbsolute, join } from 'node:path';
import picomatch from 'picomatch';
import type { Agent } from '../../../contracts/agent.ts';
import { reading } from '../../../contracts/fs.ts';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { startsAtHome } from '../../../util/real-path.ts';

const MOST_STARS = 6;

export interface Selection {
  /** The end of ripgrep's command line. */
  args: string[];
  /** The absolute form of a path that ripgrep printed, if the search covers it. */
  fileOf: (printed: string) => string | undefined;
}

export type SearchRun = ToolRun<Awaited<ReturnType<typeof aim>>>;

/** A file type narrows by name early, and unlike a glob it respects .gitignore. */
function typeArgs(glob: string): string[] {
  const name = /(?:^|\/)([\w.*?-]*(?:\{[\w.*?-]+(?:,[\w.*?-]+)+\}[\w.*?-]*)?)$/.exec(glob)?.[1];
  return name && !name.includes('**') ? [`--type-add=chosen:${name}`, '--type=chosen'] : [];
}

/** The path from which a search starts. A pattern's leading folders are part of it. */
function startOf(path: string, pattern?: string): { start: string; glob?: string } {
  if (pattern === undefined || pattern.startsWith('!')) return { start: path, glob: pattern };
  // Plain round brackets are common in names, and picomatch would take them for a group.
  const escaped = /[@+*?!]\(/.test(pattern) ? pattern : pattern.replace(/(?<!\\)[()|]/g, '\\$&');
  // Models list alternatives without their braces.
  const isList = /^[^{]*\*[^{]*,[^{]*$/.test(pattern);
  const literal = isList ? `{${escaped.replace(/\s*,\s*/g, ',')}}` : escaped;
  if (!pattern.includes('/')) return { start: path, glob: literal };
  const [, base = '', glob] = /^((?:\\.|[^*?[{(\\])*)(?:\/(.*)|$)/s.exec(literal) ?? [
    undefined,
    '.',
    literal,
  ];
  const folders = base.replaceAll('\\', '') || '/';
  // Models write a pattern from the workspace as often as from `path`.
  const standsAlone =
    isAbsolute(folders) || startsAtHome(folders) || `${folders}/`.startsWith(join(path, '/'));
  return { start: standsAlone ? folders : join(path, folders), glob: glob ? `./${glob}` : undefined };
}

async function isInRepository(ctx: Context, caller: Caller, path: string): Promise<boolean> {
  const entry = join(path, '.git');
  if (ctx.fs.permits(caller, 'read', entry) && (await ctx.fs.stat(caller, entry))) return true;
  return dirname(path) !== path && isInRepository(ctx, caller, dirname(path));
}

/** Where a search is to look, as its `escalation`. */
export async function aim({ fs }: Context, agent: Agent, path = '.', pattern?: string) {
  // Each further star multiplies the time that a name can take to match.
  if (pattern?.split(/[/,]/).some((part) => part.split(/\*+/).length > MOST_STARS + 1))
    throw new DshError(
      'INVALID_ARGS',
      `A name in a glob may have at most ${MOST_STARS} stars. Use a simpler one.`,
    );
  const { start, glob } = startOf(path, pattern);
  return { ...(await reading(fs, agent, start)), path, start, glob };
}

/** Gives nothing if the pattern's own folders do not exist. */
export async function select(ctx: Context, run: SearchRun): Promise<Selection | undefined> {
  const { path, start, glob, reads } = run.escalation;
  const [root] = reads;
  const info = await ctx.fs.stat(run, root);
  if (!info && start !== path && (await ctx.fs.stat(run, await ctx.fs.resolve(run, path)))) return undefined;
  if (!info) throw new DshError('FS_NOT_FOUND', `${path} does not exist.`);
  if (info.kind === 'special') throw new DshError('FS_NOT_FILE', `${start} is a pipe, a socket or a device.`);
  // Short paths make ripgrep's walk a twentieth quicker.
  const target = root === ctx.host.workspace ? '.' : root;
  const absolute = (printed: string) => root + printed.slice(target.length);
  // Inside a repository, this flag would bring in the .gitignore files above it as well.
  const end = [...((await isInRepository(ctx, run, root)) ? [] : ['--no-require-git']), '--', target];
  if (!glob || info.kind === 'file') return { args: end, fileOf: absolute };
  if (glob.startsWith('!')) return { args: [`--glob=${glob}`, ...end], fileOf: absolute };
  // macOS saves an accent apart from its letter.
  const matches = picomatch((glob.includes('/') ? glob : `**/${glob}`).normalize(), {
    dot: true,
    flags: 's',
  });
  const above = join(target, '/').length;
  const fileOf = (printed: string) =>
    matches(printed.slice(above).normalize()) ? absolute(printed) : undefined;
  return { args: [...typeArgs(glob), ...end], fileOf };
}
