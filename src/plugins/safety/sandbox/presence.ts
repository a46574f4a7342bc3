// Looks at paths before every command, of which most do not exist.
import { existsSync, lstatSync, realpathSync, statSync, type Stats } from 'node:fs';
import { orNothing } from '../../../util/errors.ts';

export const statOf = (path: string): Stats | undefined =>
  orNothing(() => statSync(path, { throwIfNoEntry: false }));

/** The real path, if there is one. */
export const resolved = (path: string): string =>
  (existsSync(path) && orNothing(() => realpathSync.native(path))) || path;

/** A second change in the same tick of the file system's clock would leave the time as it is. */
const hasSettled = ({ ctimeMs }: Stats) => Date.now() - ctimeMs > (ctimeMs % 10 === 0 ? 2000 : 20);

type Finder = (found: Map<string, Stats>) => void;

/**
 * Gives a function that adds those of the names below `path` that exist to a map. A folder's entries are tried again
 * only once it has changed, so a hundred missing paths cost a few looks.
 */
export function finderOf(path: string, names: readonly string[]): Finder {
  const below = new Map<string, string[]>();
  for (const name of names.filter(Boolean)) {
    const [step = '', ...rest] = name.split('/');
    below.set(`${path}/${step}`, [...(below.get(`${path}/${step}`) ?? []), rest.join('/')]);
  }
  const entries = [...below].map(([entry, rests]) => ({ entry, find: finderOf(entry, rests) }));
  const isWanted = names.includes('');
  let known: { stats: Stats; present: typeof entries } | undefined;

  return (found) => {
    const stats = statOf(path);
    if (stats && isWanted) found.set(path, stats);
    if (!stats?.isDirectory() || entries.length === 0) return;
    if (known?.stats.ctimeMs !== stats.ctimeMs || known.stats.ino !== stats.ino) known = undefined;
    const isSettled = hasSettled(stats);
    // A link counts even while its target is missing.
    const present =
      known?.present ??
      entries.filter(({ entry }) => orNothing(() => lstatSync(entry, { throwIfNoEntry: false })));
    if (isSettled) known = { stats, present };
    for (const { find } of present) find(found);
  };
}
