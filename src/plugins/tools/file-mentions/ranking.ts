// Fuzzy matching of paths. The libraries for it score a whole list at once, which holds up typing in a large
// project. This sorts matches into a few classes, and gives way to the keyboard as it goes.
import { setImmediate } from 'node:timers/promises';
import type { Suggestion } from '../../../contracts/mentions.ts';

export interface Entry {
  /** A folder's ends in a slash. */
  path: string;
  lowerCase: string;
  nameStart: number;
}

const SLICE = 5000;
/** More than any path is long, so that length only decides within a class. */
const CLASS_WEIGHT = 10_000;

/** macOS saves an accent apart from its letter, and a keyboard types them as one. */
const folded = (text: string) => text.toLowerCase().normalize();

export const entryOf = (path: string): Entry => {
  const lowerCase = folded(path);
  return { path, lowerCase, nameStart: lowerCase.lastIndexOf('/', lowerCase.length - 2) + 1 };
};

function hasInOrder(text: string, query: string, from: number): boolean {
  for (let index = 0; index < query.length; index++)
    if ((from = text.indexOf(query.charAt(index), from) + 1) === 0) return false;
  return true;
}

/** Lower is better. Any match in the name comes before one that needs the folders. */
function classOf({ lowerCase, nameStart }: Entry, query: string): number {
  if (!hasInOrder(lowerCase, query, 0) || (lowerCase === query && query.endsWith('/'))) return Infinity;
  if (query === '') return nameStart > 0 ? 2 : Number(lowerCase.startsWith('.'));
  if (lowerCase.startsWith(query, nameStart)) return 0;
  if (lowerCase.includes(query, nameStart)) return 1;
  if (hasInOrder(lowerCase, query, nameStart)) return 2;
  if (lowerCase.startsWith(query)) return lowerCase.lastIndexOf('/', nameStart) < query.length ? 3 : 4;
  return lowerCase.includes(query) ? 5 : 6;
}

export async function bestMatches(
  entries: readonly Entry[],
  typed: string,
  limit: number,
  signal: AbortSignal,
): Promise<Suggestion[]> {
  const query = folded(typed);
  const best: { path: string; score: number }[] = [];
  for (let start = 0; start < entries.length; start += SLICE) {
    if (start > 0) await setImmediate(undefined, { signal });
    for (const entry of entries.slice(start, start + SLICE)) {
      const score = classOf(entry, query) * CLASS_WEIGHT + entry.path.length;
      if (score === Infinity || score > (best[limit - 1]?.score ?? Infinity)) continue;
      const { path } = entry;
      const place = best.findLastIndex(
        (other) => other.score < score || (other.score === score && other.path < path),
      );
      best.splice(place + 1, 0, { path, score });
      best.splice(limit);
    }
  }
  return best.map(({ path }) => ({ text: path }));
}
