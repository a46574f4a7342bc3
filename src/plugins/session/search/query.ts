// Answers a query from an index that is up to date.
import type { Highlighted, SearchResults, SessionHit } from '../../../contracts/session-search.ts';
import { oneLine } from '../../../view/inert.ts';
import { PAGES_PER_SESSION, type SessionRow, type Tables } from './tables.ts';
import { highlight, spanFinder, type FindSpans, type Term } from './words.ts';

const SHOWN_FILES = 20;
const EXCERPT = { before: 30, length: 200 };

interface Query {
  terms: readonly Term[];
  /** Null for every workspace. */
  cwd: string | null;
  limit: number;
  offset: number;
}

type Match = SessionRow & { cwd: string; page: number | null };

const pagesWith = ({ phrase }: Term) =>
  phrase
    ? 'SELECT rowid AS page FROM words WHERE words MATCH ?'
    : 'SELECT page FROM pages WHERE instr(text, ?)';

/** The sessions that have a term, whether it is in the title, and the first other page on which it is. */
const sessionsWith = (term: Term) => `
  SELECT page / ${PAGES_PER_SESSION} AS key, min(page) % ${PAGES_PER_SESSION} = 0 AS inTitle,
         min(page) FILTER (WHERE page % ${PAGES_PER_SESSION}) AS page
  FROM (${pagesWith(term)}) GROUP BY 1`;

function matchesOf(tables: Tables, { terms, cwd, limit, offset }: Query) {
  const candidates =
    terms.length === 0
      ? 'SELECT key, 0 AS inTitle, NULL AS page FROM sessions'
      : `SELECT key, sum(inTitle) AS inTitle, min(page) AS page FROM (${terms.map(sessionsWith).join(' UNION ALL ')})
         GROUP BY key HAVING count(*) = ${terms.length}`;
  const found = `WITH found AS MATERIALIZED (
    SELECT key, page, inTitle, updatedAt FROM (${candidates}) CROSS JOIN sessions USING (key) WHERE cwd = coalesce(?, cwd))`;
  const rows = tables.rows<Partial<Match> & { total: number }>(
    `${found}, shown AS (SELECT * FROM found ORDER BY inTitle DESC, updatedAt DESC, key DESC LIMIT ? OFFSET ?)
     SELECT total, page, sessions.* FROM (SELECT count(*) AS total FROM found) LEFT JOIN shown LEFT JOIN sessions USING (key)
     ORDER BY inTitle DESC, shown.updatedAt DESC, key DESC`,
    ...[...terms.map(({ phrase, text }) => phrase ?? text), cwd, limit, offset],
  );
  return {
    total: rows[0]?.total ?? 0,
    matches: rows.filter((row): row is Match & typeof row => row.id != null),
  };
}

function excerptOf(text: string, spansIn: FindSpans): Highlighted | undefined {
  const [[at] = []] = spansIn(text);
  if (at === undefined) return undefined;
  const lineStart = text.lastIndexOf('\n', at) + 1;
  const lineEnd = text.indexOf('\n', at);
  const isCut = at - lineStart > EXCERPT.before;
  const lead = isCut
    ? `…${text.slice(at - EXCERPT.before, at).replace(/^[\udc00-\udfff]|^\w* /, '')}`
    : text.slice(lineStart, at);
  const line = lead + text.slice(at, lineEnd === -1 ? undefined : lineEnd);
  return highlight(oneLine(line, EXCERPT.length), spansIn);
}

function hitOf(tables: Tables, match: Match, spansIn: FindSpans): SessionHit {
  const { key, page, id, cwd, updatedAt, size } = match;
  const { title, createdAt, branch, turns, files, first, last } = tables.digestOf(key).digest;
  const [found] = tables.rows<{ text: string }>('SELECT text FROM pages WHERE page = ?', page);
  const matching = files.filter((path) => !spansIn(path).next().done);
  const mark = (text: string) => highlight(text, spansIn);
  return {
    id,
    title: mark(oneLine(title)),
    cwd,
    createdAt,
    updatedAt,
    size,
    branch,
    turns,
    fileCount: files.length,
    files: [...new Set([...matching, ...files])].slice(0, SHOWN_FILES).map(mark),
    first: mark(first),
    last: mark(last),
    excerpt: found && excerptOf(found.text, spansIn),
  };
}

export function answer(tables: Tables, query: Query): SearchResults {
  const { total, matches } = matchesOf(tables, query);
  const spansIn = spanFinder(query.terms);
  const problems = tables.rows<{ problem: string }>(
    `SELECT problem FROM digests CROSS JOIN sessions USING (key)
     WHERE problem IS NOT NULL AND (cwd IS NULL OR cwd = coalesce(?, cwd))`,
    query.cwd,
  );
  return {
    hits: matches.map((match) => hitOf(tables, match, spansIn)),
    total,
    problems: problems.map(({ problem }) => problem),
  };
}
