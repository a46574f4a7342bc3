// Whether the pattern of a tool's rule fits what the call aims at.
import type { Escalation } from '../../../contracts/sandbox.ts';
import { coversPort, hostOf, parseHostPattern } from '../../../util/hosts.ts';
import { fitsText } from './words.ts';

/** Rules are about whole hosts. So one that goes on with a path allows nothing, and denies all of its host. */
export function fitsTarget(
  text: string,
  { target = '', url }: Pick<Escalation, 'target' | 'url'>,
  as: 'allow' | 'deny',
): boolean {
  if (url === undefined) return fitsText(text.toLowerCase(), target.toLowerCase());
  const [pattern, parsed] = [parseHostPattern(text), new URL(url)];
  return (
    fitsText(pattern.host, hostOf(parsed)) &&
    coversPort(pattern, parsed) &&
    (as === 'deny' || !pattern.hasPath)
  );
}
