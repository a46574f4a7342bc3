// Names that look the same can differ in case, in their kind of space or in how an accent is composed.
import { basename, dirname, join } from 'node:path';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { plainPunctuation } from './punctuation.ts';

const looksOf = (name: string) => plainPunctuation(name.normalize('NFKC')).toLowerCase().trim();

/** As a JSON string that the model can copy, with whatever it could not see spelt out. */
const spell = (path: string) =>
  JSON.stringify(path).replace(/(?! )[\p{Z}\p{M}\p{C}]/gu, (character) =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  );

async function nearMatch(ctx: Context, caller: Caller, path: string): Promise<string | undefined> {
  if (await ctx.fs.stat(caller, path)) return path;
  const folder = await nearMatch(ctx, caller, dirname(path));
  if (folder === undefined) return undefined;
  const names = await ctx.fs.list(caller, folder);
  const wanted = looksOf(basename(path));
  const [only, another] = names.filter((name) => looksOf(name) === wanted);
  return only === undefined || another !== undefined ? undefined : join(folder, only);
}

/** Rethrows a failure to read `path`. If the file is missing, its single near match is offered. */
export async function offerNearMatch(
  ctx: Context,
  caller: Caller,
  path: string,
  error: unknown,
): Promise<never> {
  if (codeOf(error) !== 'FS_NOT_FOUND') throw error;
  // A folder that cannot be listed only means that there is nothing to offer.
  const match = await nearMatch(ctx, caller, path).catch(() => undefined);
  if (match === undefined) throw error;
  const [asked, found] = [displayPath(path, ctx.host.workspace), displayPath(match, ctx.host.workspace)];
  throw new DshError('FS_NOT_FOUND', `${asked} does not exist. Did you mean ${spell(found)}?`);
}
