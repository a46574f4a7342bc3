import { closest, distance } from 'fastest-levenshtein';

/** A sentence that names the likeliest meaning of a mistyped name, or else all the choices. */
export function suggest(typed: string, known: readonly string[]): string {
  if (known.length === 0) return 'There are none.';
  const lower = typed.toLowerCase();
  const nearest = closest(lower, known);
  const isNear = distance(lower, nearest.toLowerCase()) <= Math.max(2, typed.length / 3);
  return isNear ? `Did you mean "${nearest}"?` : `Choose from: ${known.join(', ')}.`;
}
