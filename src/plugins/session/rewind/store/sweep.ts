// Removes the copies that no session needs any more, once one has been deleted. A store lasts as long as a session
// may need it: one in its workspace, or one that used it and has moved since.
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { SessionStore } from '../../../../contracts/session-store.ts';
import { codeOf } from '../../../../util/errors.ts';
import { locksBeside, tryLock } from '../../../../util/file-lock.ts';
import { namesIn } from '../../../../util/files.ts';
import { randomId } from '../../../../util/ids.ts';
import { Objects } from './objects.ts';
import { parseTree } from './trees.ts';

export const STORE_FOLDER = 'checkpoints';
/** This file says that a sweep had to spare some copies, and is to be repeated. */
const DUE = 'sweep-due';

const idsIn = (text: string): string[] => text.match(/\b[\da-f]{40}\b/g) ?? [];
const writtenAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export function addUser(store: string, sessionId: string): void {
  mkdirSync(join(store, 'users'), { recursive: true, mode: 0o700 });
  writeFileSync(join(store, 'users', sessionId), '');
}

/** For as long as there may be copies that no log names yet. Gives the function that lets go. */
export function holdStore(store: string): (() => void) | undefined {
  const lock = tryLock(join(store, randomId()));
  return lock.holder === undefined ? lock.release : undefined;
}

const heldSince = (store: string): number[] =>
  locksBeside(store).flatMap((lock) => (lock.clearIfAbandoned() ? [] : (lock.takenAt() ?? [])));

function* idsLoggedBy(logs: SessionStore, session: string): Generator<string> {
  try {
    for (const { type, data } of logs.inspect(session).read())
      if (/^(?:checkpoint|rewind)\//.test(type)) yield* idsIn(JSON.stringify(data));
  } catch (error) {
    // What follows the damage cannot be rewound.
    if (!['NO_SESSION', 'NOT_A_LOG', 'LOG_DAMAGED'].includes(codeOf(error) ?? '')) throw error;
  }
}

/** A tree names its entries, and dsh's own notes name objects in JSON. A file that only looks like one keeps too much. */
function reachable(objects: Objects, roots: readonly string[]): Set<string> {
  const [toOpen, leaves] = [new Set(roots), new Set<string>()];
  for (const id of toOpen) {
    const { isTree, bytes } = objects.find(id) ?? {};
    const tree = isTree ? parseTree(bytes) : undefined;
    for (const file of tree?.files.values() ?? []) leaves.add(file);
    for (const named of tree?.folders.values() ?? idsIn(bytes?.toString('latin1') ?? '')) toOpen.add(named);
  }
  return new Set([...toOpen, ...leaves]);
}

function sweep(store: string, logs: SessionStore): void {
  const remove = (path: string) => rmSync(join(store, path), { recursive: true, force: true });
  writeFileSync(join(store, DUE), '');
  const held = heldSince(store);
  // Whoever is at work has written or renewed since then what their log does not name yet.
  const since = Math.min(writtenAt(join(store, DUE)), ...held);
  const here = namesIn(dirname(store)).flatMap((name) => /^(.+)\.jsonl$/.exec(name)?.[1] ?? []);
  const sessions = new Set([...namesIn(join(store, 'users')), ...here]);
  if (held.length === 0) {
    remove(sessions.size === 0 ? '.' : DUE);
    // The latest snapshots hold copies too. They only make the next one quick.
    for (const name of namesIn(join(store, 'indexes'))) remove(join('indexes', name));
  }

  const objects = new Objects(store);
  const all = objects.list();
  const isYoung = (file: string) => writtenAt(file) >= since;
  const needed = reachable(objects, [
    ...namesIn(join(store, 'indexes')).flatMap(idsIn),
    ...all.filter(({ file }) => isYoung(file)).map(({ id }) => id),
    ...[...sessions].flatMap((session) => [...idsLoggedBy(logs, session)]),
  ]);
  for (const { id, file } of all) if (!needed.has(id) && !isYoung(file)) rmSync(file, { force: true });
}

/** The last one to let go of the store finishes what a deletion began. */
export function sweepIfDue(store: string, logs: SessionStore): void {
  if (existsSync(join(store, DUE)) && heldSince(store).length === 0) sweep(store, logs);
}

export function removeUser(
  deleted: { id: string; workspaceData: string; forks: string[] },
  logs: SessionStore,
): void {
  const root = dirname(deleted.workspaceData);
  for (const folder of namesIn(root).map((name) => join(root, name))) {
    const store = join(folder, STORE_FOLDER);
    const mark = join(store, 'users', deleted.id);
    if (existsSync(mark)) {
      for (const fork of deleted.forks) addUser(store, fork);
      rmSync(mark);
    } else if (folder !== deleted.workspaceData || !existsSync(store)) continue;
    sweep(store, logs);
  }
}
