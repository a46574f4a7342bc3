// Works out what the model has yet to hear: the files that apply, less what its history already says.
import { reminder, type Message } from '../../../contracts/message.ts';
import { toldBy } from '../../../shared/told.ts';
import { headOf } from '../../../util/text.ts';
import type { Instructions } from './finder.ts';

export const SOURCE = 'instructions';

const PREAMBLE =
  'Follow these instruction files. One in a deeper folder outranks a broader one, and the user outranks all.';
const [REMOVED, OMITTED] = ['removed', 'omitted'];

/** The most specific files are served first. Only that one is ever cut. */
function withinBudget(files: readonly Instructions[], maxBytes: number): Instructions[] {
  let room = maxBytes;
  const fit = (file: Instructions, index: number): Instructions => {
    room -= Buffer.byteLength(file.text);
    if (room >= 0) return file;
    if (index > 0) return { ...file, version: OMITTED };
    return {
      ...file,
      text: `${headOf(Buffer.from(file.text), maxBytes)}\n[Cut at ${maxBytes} bytes. Read the file for the rest.]`,
    };
  };
  return files.toReversed().map(fit).reverse();
}

/** `files` go from the broadest to the most specific. What the user has been told as `announced` is not repeated. */
export function updateFor(
  history: readonly Message[],
  files: readonly Instructions[],
  maxBytes: number,
  announced?: string,
): Message | undefined {
  const told = toldBy(SOURCE, history);
  const isTold = ({ path, version }: Instructions) => told.get(path) === version;
  const paths = new Set(files.map(({ path }) => path));
  const gone = [...told].filter(([path, version]) => version !== REMOVED && !paths.has(path));
  if (gone.length === 0 && files.every(isTold)) return undefined;

  const toldWhole = new Set(files.filter(isTold).map(({ path }) => path));
  const news = withinBudget(files, maxBytes).filter((file) => !isTold(file) && !toldWhole.has(file.path));
  const changes = [
    ...gone.map(([path]) => ({ path, version: REMOVED, what: 'removed', text: 'It no longer applies.' })),
    ...news.map((file) => {
      if (file.version === OMITTED)
        return { ...file, what: 'left out for length', text: 'Read it if you need it.' };
      return { ...file, what: told.has(file.path) ? 'changed' : 'loaded' };
    }),
  ];
  if (changes.length === 0) return undefined;
  const sections = changes.map(
    ({ path, what, text }) => `## ${path}${what === 'loaded' ? '' : ` (${what})`}\n${text}`,
  );
  const notice = changes.map(({ path, what }) => `${path} ${what}`).join(' · ');
  return reminder(SOURCE, [PREAMBLE, ...sections].join('\n\n'), {
    ...(notice !== announced && { notice }),
    data: Object.fromEntries(changes.map(({ path, version }) => [path, version])),
  });
}
