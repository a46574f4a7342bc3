// Opens the index for one job, and builds it anew if it turns out to be unusable.
import { rmSync, statSync } from 'node:fs';
import type { SearchOptions, SearchResults } from '../../../contracts/session-search.ts';
import type { SessionStore } from '../../../contracts/session-store.ts';
import { codeOf, DshError, messageOf, UsageError } from '../../../util/errors.ts';
import { openDatabase, whenFree } from '../../../util/sqlite.ts';
import { catchUp } from './catch-up.ts';
import { answer } from './query.ts';
import { Tables } from './tables.ts';
import { termsOf } from './words.ts';

const MAX_QUERY_LENGTH = 500;
const DEFAULT_LIMIT = 50;
const ATTEMPTS = 4;
/** Failures that a new index would meet as well. */
const NOT_THE_FILE = /^(?:SQLITE_BUSY|SQLITE_FULL|E[A-Z]+$)/;

async function withTables<T>(path: string, work: (tables: Tables) => Promise<T>): Promise<T> {
  const db = await openDatabase(path, 'Searching sessions');
  try {
    return await work(await whenFree(() => new Tables(db)));
  } finally {
    db.close();
  }
}

const identityOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.ino;

function discard(path: string): void {
  for (const file of [`${path}-journal`, path]) rmSync(file, { force: true });
}

export async function search(
  path: string,
  store: SessionStore,
  workspace: string,
  text: string,
  options: SearchOptions,
): Promise<SearchResults> {
  if (text.length > MAX_QUERY_LENGTH)
    throw new UsageError('BAD_QUERY', `A search may have at most ${MAX_QUERY_LENGTH} characters.`);
  const { all, limit = DEFAULT_LIMIT, offset = 0, signal } = options;
  const query = {
    terms: termsOf(text),
    cwd: all ? null : workspace,
    limit: Math.min(limit, 2 ** 31),
    offset,
  };
  for (let attempt = 1; ; attempt++) {
    const file = identityOf(path);
    try {
      return await withTables(path, async (tables) => {
        await catchUp(tables, store, options);
        return whenFree(() => tables.read(() => answer(tables, query)), signal);
      });
    } catch (error) {
      if (signal?.aborted || error instanceof UsageError) throw error;
      if (attempt === ATTEMPTS || NOT_THE_FILE.test(codeOf(error) ?? '')) {
        const remedy = 'Check the free space and the permissions there, and try again.';
        const message = `Cannot use the search index ${path} (${messageOf(error)}). ${remedy}`;
        throw new DshError('INDEX_FAILED', message, { cause: error });
      }
      // Another process may have begun a new one already.
      if (identityOf(path) === file) discard(path);
    }
  }
}

/** Leaves nothing of a session in the file, even if that takes the whole index. */
export async function erase(path: string, id: string): Promise<void> {
  const remove = (tables: Tables) => {
    const row = tables.find(id);
    if (row) tables.remove(row.key);
    // Until it merges its segments, FTS5 only notes that words are deleted.
    tables.run("INSERT INTO words (words) VALUES ('optimize')");
  };
  await withTables(path, (tables) => whenFree(() => tables.write(() => remove(tables)))).catch(() =>
    discard(path),
  );
}
