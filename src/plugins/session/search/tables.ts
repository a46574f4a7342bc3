// The index file. A session's text is cut into pages, whose numbers also tell the session: page 0 is its title.
import { DshError } from '../../../util/errors.ts';
import type { Database } from '../../../util/sqlite.ts';
import type { Digest } from './digest.ts';
import { indexedForm } from './words.ts';

/** Raise it when the tables, the digest or the splitting of words change. Another version is built anew. */
const VERSION = 1;
export const PAGES_PER_SESSION = 2 ** 20;
const PAGE_LENGTH = 8000;

// What a query filters and sorts by has a narrow table to itself, since that is read for every match.
const SCHEMA = `
  CREATE TABLE sessions (key INTEGER PRIMARY KEY, id TEXT UNIQUE, cwd TEXT, updatedAt INTEGER, size INTEGER);
  CREATE TABLE digests (key INTEGER PRIMARY KEY, digest TEXT, problem TEXT);
  CREATE INDEX problems ON digests (problem) WHERE problem IS NOT NULL;
  CREATE TABLE pages (page INTEGER PRIMARY KEY, text TEXT);
  CREATE VIRTUAL TABLE words USING fts5(text, content='', contentless_delete=1, tokenize=ascii, prefix='1 2');
  CREATE TABLE progress (cursor TEXT);
  INSERT INTO progress VALUES ('');
  PRAGMA user_version = ${VERSION};`;

export interface SessionRow {
  key: number;
  id: string;
  /** Null for a log whose header cannot be read. */
  cwd: string | null;
  updatedAt: number;
  size: number;
}

/** Cuts at a space where there is one. Where there is none, pages overlap, so that no word is lost in the cut. */
function* paginate(text: string): Generator<string> {
  let start = 0;
  while (text.length - start > PAGE_LENGTH) {
    const page = text.slice(start, start + PAGE_LENGTH);
    const space = Math.max(page.lastIndexOf(' '), page.lastIndexOf('\n'));
    const hasSpace = space > PAGE_LENGTH / 2;
    yield hasSpace ? page.slice(0, space) : page;
    start += hasSpace ? space : PAGE_LENGTH - 200;
  }
  yield text.slice(start);
}

const pagesOf = (key: number) => [key * PAGES_PER_SESSION, (key + 1) * PAGES_PER_SESSION - 1] as const;

export class Tables {
  readonly #db: Database;
  readonly #statements = new Map<string, ReturnType<Database['prepare']>>();

  constructor(db: Database) {
    this.#db = db;
    // The index can be built again, so it is not worth waiting for the disk. What is deleted must not linger.
    db.exec('PRAGMA synchronous = OFF; PRAGMA secure_delete = ON');
    const version = () => db.pragma('user_version', { simple: true });
    if (version() === 0) this.write(() => version() === 0 && db.exec(SCHEMA));
    if (version() !== VERSION) throw new DshError('INDEX_VERSION', 'Another version of dsh made the index.');
  }

  read<T>(work: () => T): T {
    return this.#db.transaction(work)();
  }

  write<T>(work: () => T): T {
    return this.#db.transaction(work).exclusive();
  }

  rows<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepared(sql).all(values) as Row[];
  }

  run(sql: string, ...values: unknown[]): void {
    this.#prepared(sql).run(values);
  }

  find(id: string): SessionRow | undefined {
    return this.rows<SessionRow>('SELECT * FROM sessions WHERE id = ?', id)[0];
  }

  digestOf(key: number): { digest: Digest; isDamaged: boolean } {
    const [row] = this.rows<{ digest: string; problem: unknown }>('SELECT * FROM digests WHERE key = ?', key);
    return { digest: JSON.parse(row?.digest ?? '') as Digest, isDamaged: row?.problem !== null };
  }

  /** Stores a session, and adds `text` to what it is found by. */
  save(row: Omit<SessionRow, 'key'>, digest: Digest, text: string, problem?: string): void {
    const [{ key } = { key: 0 }] = this.rows<{ key: number }>(
      `INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?) ON CONFLICT DO
       UPDATE SET cwd = excluded.cwd, updatedAt = excluded.updatedAt, size = excluded.size RETURNING key`,
      ...[row.id, row.cwd, row.updatedAt, row.size],
    );
    this.run('REPLACE INTO digests VALUES (?, ?, ?)', key, JSON.stringify(digest), problem ?? null);
    const [titlePage, lastPage] = pagesOf(key);
    this.#savePage(titlePage, digest.title);
    if (!text) return;
    const [open] = this.rows<{ page: number; text: string }>(
      'SELECT * FROM pages WHERE page > ? AND page <= ? ORDER BY page DESC LIMIT 1',
      ...[titlePage, lastPage],
    );
    let page = open?.page ?? titlePage + 1;
    for (const part of paginate((open?.text ?? '') + text)) this.#savePage(page++, part);
  }

  remove(key: number): void {
    const sql = 'DELETE FROM pages WHERE page BETWEEN ? AND ? RETURNING page';
    for (const { page } of this.rows<{ page: number }>(sql, ...pagesOf(key)))
      this.run('DELETE FROM words WHERE rowid = ?', page);
    this.run('DELETE FROM digests WHERE key = ?', key);
    this.run('DELETE FROM sessions WHERE key = ?', key);
  }

  #savePage(page: number, text: string): void {
    const [old] = this.rows<{ text: string }>('SELECT text FROM pages WHERE page = ?', page);
    if (old?.text === text) return;
    if (old) this.run('DELETE FROM words WHERE rowid = ?', page);
    this.run('REPLACE INTO pages VALUES (?, ?)', page, text);
    this.run('INSERT INTO words (rowid, text) VALUES (?, ?)', BigInt(page), indexedForm(text));
  }

  #prepared(sql: string) {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
