import { rmSync } from 'node:fs';
import type { Context } from '../../../kernel/index.ts';
import { codeOf } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { endsLinesInCr, headOf, tailOf } from '../../../util/text.ts';
import { MAX_RESULTS, report, shownPath, type Found } from './found.ts';
import { widen } from './legacy.ts';
import { copyWithLf } from './lone-cr.ts';
import { ripgrep } from './ripgrep.ts';
import { select, type SearchRun, type Selection } from './selection.ts';

const MATCHES_SHOWN = 250;
/** Their names have to fit on a command line. */
const MOST_COPIES = 250;
/** A longer line is cut around its match, which is looked for this far. */
const [LINE_BYTES, SEARCHED_LINE_BYTES] = [400, 100_000];
const OPTIONS = [
  ...['--line-number', '--with-filename', '--no-heading', '--crlf', '--column'],
  ...[`--max-columns=${SEARCHED_LINE_BYTES}`, '--max-columns-preview'],
];

interface Match {
  path: string;
  line: number;
  text: string;
}

/** Reads ripgrep's `line:column:text`. */
function excerptOf(record: string): Omit<Match, 'path'> {
  const [prefix = '', line = '', column = ''] = /^(\d+):(\d+):/.exec(record) ?? [];
  // A minified line is long, and nothing further from the match can be shown.
  const text = record.slice(prefix.length, prefix.length + Number(column) + LINE_BYTES).replace(/\r$/, '');
  if (Buffer.byteLength(text) <= LINE_BYTES) return { line: Number(line), text };
  const bytes = Buffer.from(text);
  // The column counts the file's bytes, and one that is not UTF-8 has become three.
  const { length } = Buffer.from(text.replaceAll('\ufffd', '?')).toString('utf8', 0, Number(column));
  const at = Buffer.byteLength(text.slice(0, length));
  const start = Math.max(0, Math.min(at - LINE_BYTES / 4, bytes.length - LINE_BYTES));
  const shown = headOf(Buffer.from(tailOf(bytes, bytes.length - start)), LINE_BYTES);
  return {
    line: Number(line),
    text: `${start > 0 ? '…' : ''}${shown}${start + LINE_BYTES < bytes.length ? '…' : ''}`,
  };
}

function formatMatches(matches: readonly Match[]): string {
  const lines = matches.map(({ path, line, text }, index) => {
    const heading = path === matches[index - 1]?.path ? '' : `${index > 0 ? '\n' : ''}${shownPath(path)}\n`;
    return `${heading}Line ${line}: ${text}`;
  });
  return lines.join('\n');
}

async function search(
  ctx: Context,
  run: SearchRun,
  selection: Selection,
  pattern: string,
  isWanted: (line: string) => boolean,
) {
  const matches: Match[] = [];
  /** The files that may be one line only because theirs end in CR. */
  const withCr = new Set<string>();
  let rest = '';
  await ripgrep(ctx, run, [...OPTIONS, `--regexp=${pattern}`, ...selection.args], (text) => {
    // Once a long line has been cut, half a key could not be recognised.
    rest = ctx.get('credentials')?.redact(rest + text) ?? rest + text;
    let used = 0;
    // A path may hold a line break, so its NUL is looked for first.
    for (const [record, printed = '', line = ''] of rest.matchAll(/([^\0]*)\0([^\n]*)\n/gy)) {
      used += record.length;
      const file = selection.fileOf(printed.replace(/^.*\(found "\\0" byte around offset \d+\)\r?\n/s, ''));
      if (file && line.startsWith('1:') && endsLinesInCr(line)) withCr.add(file);
      if (file && isWanted(line))
        matches.push({ path: displayPath(file, ctx.host.workspace), ...excerptOf(line) });
    }
    rest = rest.slice(used);
    return matches.length < MAX_RESULTS;
  });
  return { matches, withCr, isBinary: rest.includes('binary file matches') };
}

/** The widened pattern judges the lines that are not UTF-8. It mostly does for the others too, which spares a run. */
async function searchAnyEncoding(ctx: Context, run: SearchRun, selection: Selection, pattern: string) {
  const widened = await widen(pattern);
  const doubt = { remains: false };
  const isSure = (line: string) => line.includes('\ufffd') || widened.isSure(line);
  const first = await search(ctx, run, selection, widened.pattern, (line) => {
    doubt.remains ||= !isSure(line);
    return isSure(line);
  }).catch((error: unknown) => {
    // The model should hear what is wrong with the pattern that it wrote.
    if (codeOf(error) !== 'SEARCH_FAILED' || widened.pattern === pattern) throw error;
  });
  if (!first) return search(ctx, run, selection, pattern, () => true);
  if (!doubt.remains) return first;
  const { matches } = await search(ctx, run, selection, pattern, (line) => !isSure(line));
  return { ...first, matches: [...first.matches, ...matches] };
}

async function searchAnyLineEnds(ctx: Context, run: SearchRun, selection: Selection, pattern: string) {
  const first = await searchAnyEncoding(ctx, run, selection, pattern);
  const originals = new Map<string, string>();
  try {
    for (const file of [...first.withCr].slice(0, MOST_COPIES)) {
      const copy = await copyWithLf(ctx, run, file);
      if (copy) originals.set(copy, file);
    }
    if (originals.size === 0) return first;
    const copies = { args: ['--', ...originals.keys()], fileOf: (copy: string) => originals.get(copy) };
    const { matches } = await searchAnyEncoding(ctx, run, copies, pattern);
    const redone = new Set([...originals.values()].map((file) => displayPath(file, ctx.host.workspace)));
    return { ...first, matches: [...first.matches.filter(({ path }) => !redone.has(path)), ...matches] };
  } finally {
    for (const copy of originals.keys()) rmSync(copy, { force: true });
  }
}

export async function grep(ctx: Context, run: SearchRun, pattern: string): Promise<Found> {
  const selection = await select(ctx, run);
  const { matches = [], isBinary } =
    (selection && (await searchAnyLineEnds(ctx, run, selection, pattern))) ?? {};
  // ripgrep finishes files in any order.
  matches.sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
  const nothing = isBinary ? 'It matches, but the file is binary' : 'No matches found';
  return report(ctx, run, matches, MATCHES_SHOWN, (some) => formatMatches(some) || nothing);
}
