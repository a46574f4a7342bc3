// Brings the index up to date, reading only what the logs have gained. It works in short transactions that each
// start from what the index holds, so several processes can share the work, and one that is killed loses little.
import type { SearchOptions } from '../../../contracts/session-search.ts';
import type { SessionStore, StoredSession } from '../../../contracts/session-store.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { whenFree } from '../../../util/sqlite.ts';
import { absorb, emptyDigest } from './digest.ts';
import type { SessionRow, Tables } from './tables.ts';

const SLICE_MS = 100;
/** The size of a row whose log has been read only in part. */
const UNFINISHED = -1;

const isCurrent = (row: SessionRow | undefined, { size, updatedAt }: StoredSession) =>
  row?.size === size && row.updatedAt === updatedAt;

/** Reads a log on until `deadline`, and tells whether it came to the end. */
function takeIn(tables: Tables, store: SessionStore, session: StoredSession, deadline: number): boolean {
  const { id, updatedAt, size } = session;
  const row = tables.find(id);
  if (isCurrent(row, session)) return true;
  const earlier = row && tables.digestOf(row.key);
  const hasOnlyGrown = row && earlier && !earlier.isDamaged && row.size < size;
  if (row && !hasOnlyGrown) tables.remove(row.key);
  const digest = hasOnlyGrown ? earlier.digest : emptyDigest();
  let [text, isFinished] = ['', true];
  let cwd: string | null = null;
  let problem: string | undefined;
  try {
    const summary = store.summarize(id);
    [cwd, digest.createdAt, digest.title] = [summary.cwd, summary.createdAt, summary.title.normalize()];
    for (const event of store.follow(id, digest.bookmark)) {
      const added = absorb(digest, event);
      if (added) text += `${added}\n`;
      if (!(isFinished = performance.now() < deadline)) break;
    }
  } catch (error) {
    problem = codeOf(error)
      ? messageOf(error)
      : `Event ${digest.bookmark.seq - 1} of session ${id} is damaged.`;
  }
  tables.save({ id, cwd, updatedAt, size: isFinished ? size : UNFINISHED }, digest, text, problem);
  return isFinished;
}

export async function catchUp(
  tables: Tables,
  store: SessionStore,
  { signal, onProgress }: SearchOptions,
): Promise<void> {
  const write = (work: () => void) => whenFree(() => tables.write(work), signal);
  const [progress] = await whenFree(() => tables.rows<{ cursor: string }>('SELECT * FROM progress'), signal);
  // Read before the store is asked, or a session that another process has just indexed could pass for deleted.
  const [newest] = await whenFree(
    () => tables.rows<{ key: number | null }>('SELECT max(key) AS key FROM sessions'),
    signal,
  );
  const { sessions, isComplete, cursor } = store.changes(progress?.cursor);
  if (cursor === progress?.cursor) return;

  if (isComplete) {
    const stored = new Set(sessions.map(({ id }) => id));
    await write(() => {
      for (const { id, key } of tables.rows<SessionRow>('SELECT * FROM sessions WHERE key <= ?', newest?.key))
        if (!stored.has(id)) tables.remove(key);
    });
  }
  let done = 0;
  while (true) {
    await write(() => {
      const deadline = performance.now() + SLICE_MS;
      for (let next; (next = sessions[done]) && performance.now() < deadline;)
        if (takeIn(tables, store, next, deadline)) done++;
      if (done === sessions.length) tables.run('UPDATE progress SET cursor = ?', cursor);
    });
    if (done === sessions.length) return;
    onProgress?.(done, sessions.length);
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}
