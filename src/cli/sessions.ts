// `dsh sessions list|search|show|export|rename|delete`. None of them needs a model.
import { serviceOf } from '../boot/boot.ts';
import type { ExportFormat } from '../contracts/session-export.ts';
import type { Highlighted, SessionHit } from '../contracts/session-search.ts';
import type { StoredSession } from '../contracts/session-store.ts';
import type { Context } from '../kernel/index.ts';
import { messageOf } from '../util/errors.ts';
import { printError, printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { suggest } from '../util/suggest.ts';
import { plural } from '../util/text.ts';
import { ago, dotted } from '../view/figures.ts';
import { inert, inertJson, oneLine } from '../view/inert.ts';
import { refuse, type SharedOptions } from './options.ts';
import { findSession, inTree } from './tree.ts';

interface Options extends SharedOptions {
  all?: boolean;
  json?: boolean;
  limit?: number;
  format?: string;
}

type Listed = StoredSession & { cwd?: string; problem?: string };

const DEFAULT_LIMIT = 50;
const FORMATS: readonly ExportFormat[] = ['markdown', 'html', 'jsonl'];

const limitOf = ({ limit = DEFAULT_LIMIT }: Options) => limit || Infinity;

const warn = (problem: string) => printError(`warning: ${inert(problem)}`);

function rowOf({ id, updatedAt, title, cwd, problem }: Listed, { all }: Options): string {
  const name = oneLine(title) || (problem ? '(unreadable)' : '(no message)');
  const about = dotted(name, all && cwd && oneLine(displayPath(cwd)));
  return `${oneLine(id).padEnd(12)}  ${ago(Date.now() - updatedAt).padEnd(8)}  ${about}`;
}

/** `none` says that there is nothing to list. */
async function printRows(rows: string[], data: object[], total: number, none: string, options: Options) {
  if (options.json) await printOutput(inertJson(JSON.stringify(data, null, 2)));
  else if (rows.length > 0) await printOutput(rows.join('\n'));
  else printError(options.all ? `${none}.` : `${none} in this folder. Add --all to look in every folder.`);
  if (total > data.length) printError(`These are ${data.length} of ${total}. Add --limit 0 to see them all.`);
}

export const list = inTree(async (ctx, _, options: Options) => {
  const store = serviceOf(ctx, 'sessionStore');
  const stored = store.list(options);
  const shown = stored.slice(0, limitOf(options)).map(({ id, title, updatedAt, size }): Listed => {
    try {
      return store.summarize(id);
    } catch (error) {
      warn(messageOf(error));
      return { id, title, updatedAt, size, problem: messageOf(error) };
    }
  });
  const rows = shown.map((session) => rowOf(session, options));
  await printRows(rows, shown, stored.length, 'There is no session', options);
});

const plain = (pieces: Highlighted) => pieces.map(({ text }) => text).join('');
const marked = (pieces: Highlighted) =>
  pieces.map(({ text, isMatch }) => (isMatch ? `«${text}»` : text)).join('');

function hitRow(hit: SessionHit, options: Options): string {
  const row = rowOf({ ...hit, title: marked(hit.title) }, options);
  const repeatsTitle = hit.excerpt && plain(hit.excerpt) === plain(hit.title);
  return hit.excerpt && !repeatsTitle ? `${row}\n    ${marked(hit.excerpt)}` : row;
}

const hitData = ({ title, first, last, files, excerpt, ...rest }: SessionHit) => ({
  ...rest,
  title: plain(title),
  first: plain(first),
  last: plain(last),
  files: files.map(plain),
  excerpt: excerpt && plain(excerpt),
});

export const search = inTree(async (ctx, words, options: Options) => {
  let hasSaid = false;
  const { hits, total, problems } = await serviceOf(ctx, 'sessionSearch').search(words.join(' '), {
    all: options.all,
    limit: limitOf(options),
    onProgress(done, count) {
      if (!hasSaid && process.stderr.isTTY) printError(`Indexing ${plural(count - done, 'more session')}…`);
      hasSaid = true;
    },
  });
  problems.forEach(warn);
  const rows = hits.map((hit) => hitRow(hit, options));
  await printRows(rows, hits.map(hitData), total, 'No session matches', options);
});

async function print(ctx: Context, id: string, format: ExportFormat): Promise<void> {
  const needsEscapes = format === 'json' || (format === 'jsonl' && process.stdout.isTTY);
  // Once the reader has gone, as `head` does, the rest is not worth rendering.
  const readerGone = new AbortController();
  process.stdout.on('error', () => readerGone.abort());
  for await (const piece of serviceOf(ctx, 'sessionExport').render(id, format)) {
    await printOutput(needsEscapes ? inertJson(piece) : piece);
    if (readerGone.signal.aborted) return;
  }
}

export const show = inTree((ctx, [name], { json }: Options) =>
  print(ctx, findSession(ctx, name), json ? 'json' : 'text'),
);

export const exportSession = inTree((ctx, [name], { format = 'markdown' }: Options) => {
  const known = FORMATS.find((each) => each === format.toLowerCase());
  if (!known) refuse(`There is no format "${oneLine(format)}". ${suggest(format, FORMATS)}`);
  return print(ctx, findSession(ctx, name), known);
});

export const rename = inTree(async (ctx, [name, ...title]) => {
  const [store, id] = [serviceOf(ctx, 'sessionStore'), findSession(ctx, name)];
  await store.rename(id, title.join(' '));
  await printOutput(`Renamed ${oneLine(id)} to "${oneLine(store.summarize(id).title)}"`);
});

/** All names are resolved first, so that a mistyped one deletes nothing. */
export const remove = inTree(async (ctx, names) => {
  const store = serviceOf(ctx, 'sessionStore');
  const titles = new Map(store.list({ all: true }).map(({ id, title }) => [id, title]));
  for (const id of new Set(names.map((name) => store.resolve(name, { wholeTitle: true })))) {
    await store.delete(id);
    await printOutput(`Deleted ${oneLine(id)} "${oneLine(titles.get(id) ?? '')}"`);
  }
});
