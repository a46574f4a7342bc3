import { lstatSync } from 'node:fs';
import type { Context } from '../../../kernel/index.ts';
import { orNothing } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { MAX_RESULTS, report, shownPath, type Found } from './found.ts';
import { ripgrep } from './ripgrep.ts';
import { select, type SearchRun, type Selection } from './selection.ts';

const FILES_SHOWN = 100;
/** ripgrep sorts on one thread only. That is the quicker way just for more files than this. */
const SORTED_HERE = 5000;

/** It may be gone, or in a folder that can only be listed. */
const modifiedAt = (file: string) => orNothing(() => lstatSync(file).mtimeMs) ?? 0;

async function newestFirst(ctx: Context, run: SearchRun, selection: Selection): Promise<string[]> {
  async function list<T>(options: string[], limit: number, describe: (file: string) => T): Promise<T[]> {
    const found: T[] = [];
    let rest = '';
    await ripgrep(ctx, run, ['--files', ...options, ...selection.args], (text) => {
      const printed = (rest + text).split('\0');
      rest = printed.pop() ?? '';
      for (const file of printed.map(selection.fileOf)) if (file) found.push(describe(file));
      return found.length < limit;
    });
    return found;
  }
  const dated = await list([], SORTED_HERE, (file) => ({ file, time: modifiedAt(file) }));
  if (dated.length >= SORTED_HERE) return list(['--sortr=modified'], MAX_RESULTS, (file) => file);
  return dated.sort((a, b) => b.time - a.time || (a.file < b.file ? -1 : 1)).map(({ file }) => file);
}

export async function glob(ctx: Context, run: SearchRun): Promise<Found> {
  const selection = await select(ctx, run);
  const files = selection ? await newestFirst(ctx, run, selection) : [];
  const names = files.map((file) => displayPath(file, ctx.host.workspace));
  return report(ctx, run, names, FILES_SHOWN, (some) => some.map(shownPath).join('\n') || 'No files found');
}
