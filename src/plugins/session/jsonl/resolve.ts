// Works out which session a person means.
import { tidyTitle } from '../../../contracts/session-store.ts';
import { UsageError } from '../../../util/errors.ts';
import { oneLine } from '../../../view/inert.ts';
import type { Entry } from './catalog.ts';

const EXAMPLES = 5;

function ambiguous(name: string, matches: readonly Entry[]): UsageError {
  const lines = matches.slice(0, EXAMPLES).map(({ id, title }) => `\n  ${id}  ${oneLine(title, 60)}`);
  const more = matches.length > EXAMPLES ? `\n  and ${matches.length - EXAMPLES} more` : '';
  const message = `Several sessions match "${oneLine(name)}". Name one by its id:${lines.join('')}${more}`;
  return new UsageError('AMBIGUOUS_SESSION', message);
}

export const noSession = (name: string): UsageError =>
  new UsageError(
    'NO_SESSION',
    `No session starts with "${oneLine(name)}". "dsh sessions list --all" shows the ids and titles.`,
  );

/** The surest kind of match decides. Among equal titles, those in the folder `here` hide the others. */
export function resolveName(
  name: string,
  entries: readonly Entry[],
  here: string,
  wholeTitle: boolean,
): Entry {
  const typed = tidyTitle(name).toLowerCase();
  const titled = (fits: (title: string) => boolean) => {
    const matches = entries.filter(({ title }) => fits(title.toLowerCase()));
    const local = matches.filter(({ folder }) => folder === here);
    return local.length > 0 ? local : matches;
  };
  const kinds = [
    () => entries.filter(({ id }) => id === name).slice(0, 1),
    // A long prompt gave a title that was cut, and that its whole text still names.
    () =>
      titled(
        (title) =>
          title === typed ||
          (title.length > 40 && title.endsWith('…') && typed.startsWith(title.slice(0, -1))),
      ),
    () => entries.filter(({ id }) => id.toLowerCase().startsWith(typed)),
    () => (wholeTitle ? [] : titled((title) => title.startsWith(typed))),
  ];
  for (const matching of typed ? kinds : []) {
    const matches = matching();
    if (matches.length > 1) throw ambiguous(name, matches);
    if (matches[0]) return matches[0];
  }
  throw noSession(name);
}
