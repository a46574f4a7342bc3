// Finds what is new since the last snapshot, and sorts all that differs. Git would read every folder for this,
// stop at a nested repository, and say nothing of what it ignores.
import { accessSync, constants, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { DshError } from '../../../../util/errors.ts';
import { emptyFolder, MEBIBYTE, PERMISSIONS, USUAL_FOLDER_MODE, withoutCopy, type Entry } from './entry.ts';
import { isDenied, type Files } from './files.ts';
import type { IsIgnored } from './ignore-rules.ts';
import { childOf, isGitData, parentOf } from './names.ts';
import type { Snapshot } from './snapshot.ts';
import type { Place } from './store.ts';
import { treeReader } from './trees.ts';

/** How many paths are looked at before the interface gets a turn. */
const BATCH = 300;
/** Git, and some file systems, see only whole seconds. A second change within one may not show. */
const RECENT_MS = 1100;

const stampOf = ({ ctimeMs, mtimeMs }: Stats) => ctimeMs + mtimeMs;

/** What a snapshot is taken of. */
export interface Scene extends Place {
  top: string;
  /** Their paths start at `top`. */
  files: Files;
  isIgnored: IsIgnored;
}

export type Survey = Awaited<ReturnType<typeof survey>>;

/** `touched` gives the paths of the last snapshot that git finds changed, and whether each is gone. */
export async function survey(scene: Scene, last?: Snapshot, touched?: Promise<Map<string, boolean>>) {
  const { top, workspace, home, files, objects, config, signal } = scene;
  /** With their modes. */
  const toStore = new Map<string, number>();
  const toDrop: string[] = [];
  const extras = new Map<string, Entry>();
  const folders = new Map<string, number>();
  const folderModes = new Map<string, number>();
  const recent: string[] = [];
  const settledBefore = Date.now() - RECENT_MS;
  let [looks, bytes] = [0, 0];

  async function pace(): Promise<void> {
    if (++looks % BATCH === 0) await yieldToEvents(undefined, { signal });
  }

  function isReadable(path: string, stats: Stats): boolean {
    try {
      accessSync(files.locate(path), constants.R_OK);
      return true;
    } catch (error) {
      if (isDenied(error)) extras.set(path, withoutCopy(stats, 'unreadable'));
      return false;
    }
  }

  function noteFolder(folder: string, stats: Stats): void {
    folders.set(folder, stats.ctimeMs < settledBefore ? stampOf(stats) : 0);
    if ((stats.mode & PERMISSIONS) !== USUAL_FOLDER_MODE) folderModes.set(folder, stats.mode & PERMISSIONS);
  }

  function list(folder: string, stats: Stats): string[] {
    if (!isReadable(folder, stats)) return [];
    const names = files.names(folder);
    if (folder && names.length === 0) extras.set(folder, emptyFolder(stats));
    else noteFolder(folder, stats);
    return names;
  }

  function sortFile(path: string, stats: Stats): void {
    if (!stats.isFile() && !stats.isSymbolicLink()) return;
    if (stats.size > config.maxFileMebibytes * MEBIBYTE) extras.set(path, withoutCopy(stats, 'large'));
    else if (stats.isSymbolicLink() || isReadable(path, stats)) {
      toStore.set(path, stats.mode);
      if (stats.ctimeMs >= settledBefore) recent.push(path);
      bytes += stats.size;
    }
    if (bytes > config.maxMebibytes * MEBIBYTE) throw tooLarge(`${config.maxMebibytes} MiB`);
    if (toStore.size > config.maxFiles) throw tooLarge(`${config.maxFiles} files`);
  }

  const tooLarge = (limit: string) =>
    new DshError(
      'TOO_LARGE',
      `${top === workspace ? 'this folder' : 'the repository'} holds more than ${limit}`,
    );

  /** For a path that is new, and all below it. */
  async function visit(path: string): Promise<void> {
    await pace();
    const absolute = join(top, path);
    const stats = isGitData(path) || absolute === home ? undefined : files.stat(path);
    if (!stats) return;
    const wasIgnored = last?.extras.get(path)?.unsaved === 'ignored';
    if (await scene.isIgnored(absolute, stats.isDirectory(), wasIgnored))
      extras.set(path, withoutCopy(stats, 'ignored'));
    else if (!stats.isDirectory()) sortFile(path, stats);
    else for (const name of list(path, stats)) await visit(childOf(path, name));
  }

  /** For a path that the last snapshot holds. It stays covered even if it is ignored by now. */
  async function revisit(path: string, isGone: boolean): Promise<void> {
    await pace();
    const stats = isGone && files.obstacleTo(path) !== undefined ? undefined : files.stat(path);
    if (stats?.isDirectory()) await visit(path);
    else if (stats) sortFile(path, stats);
    if (!toStore.has(path)) toDrop.push(path);
  }

  /** Only a folder whose own times have changed can have a new name in it. */
  async function findNew(last: Snapshot): Promise<void> {
    const treeAt = treeReader(objects, last.tree);
    const candidates = new Set(last.extras.keys());
    // Parents come first, so nothing is reached through a link that has taken a folder's place.
    for (const [folder, stamp] of new Map([['', 0], ...last.folders])) {
      await pace();
      const stats = !folder || folders.has(parentOf(folder)) ? files.stat(folder) : undefined;
      if (!stats?.isDirectory()) continue;
      if (stampOf(stats) === stamp) noteFolder(folder, stats);
      else
        for (const name of list(folder, stats))
          if (!treeAt(folder).files.has(name)) candidates.add(childOf(folder, name));
    }
    const isNew = (path: string) => folders.has(parentOf(path)) && !folders.has(path);
    for (const path of [...candidates].filter(isNew)) await visit(path);
  }

  const [changed] = await Promise.all([touched, last ? findNew(last) : visit('')]);
  for (const [path, isGone] of changed ?? []) await revisit(path, isGone);
  return { toStore, toDrop, extras, folders, folderModes, recent };
}
