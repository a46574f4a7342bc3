// Looks at paths during a stretch: what they hold, and when they changed.
import { displayPath, isWithin } from '../../../../util/paths.ts';
import type { Sighting, Stretch, ToolWrite } from '../timeline.ts';
import { isFolder, isSame, unseen, type Entry } from '../store/entry.ts';
import type { Files } from '../store/files.ts';
import { childOf, foldersAbove, isGitData, pathFrom, routeFrom } from '../store/names.ts';
import type { Store } from '../store/store.ts';

/** The kernel stamps files by a clock that can be one tick behind. */
export const CLOCK_LAG_MS = 10;
const MOST_LOOKS = 5000;
/** Tools fill these, and can fill them again. */
const REBUILT = /(?:^|\/)(?:node_modules|\.venv|__pycache__)$/;

/** A folder's change time, and what it was before the file tools last wrote there. */
function folderTimes(folder: string, ctimeMs: number, { writes }: Stretch): [now: number, earlier: number] {
  const write = writes.findLast((write) => write.folder?.path === folder && write.folder.after === ctimeMs);
  return [ctimeMs, write?.folder?.before ?? ctimeMs];
}

export function sight(files: Files, stretch: Stretch, path: string, entry: Entry | null): Sighting {
  const own = entry ? files.stat(path) : undefined;
  const old = own && own.birthtimeMs > 0 && own.birthtimeMs < stretch.at - CLOCK_LAG_MS ? true : undefined;
  const unwritten = old && own && own.mtimeMs < stretch.at - CLOCK_LAG_MS ? true : undefined;
  const changedAt = own ? [own.ctimeMs] : [];
  // Only a folder shows when a file was deleted, or was moved along with it.
  for (const folder of [...foldersAbove(path), '']) {
    if ((changedAt.at(-1) ?? 0) >= stretch.at) break;
    const stats = files.obstacleTo(folder) === undefined ? files.stat(folder) : undefined;
    if (stats) changedAt.push(...folderTimes(folder, stats.ctimeMs, stretch));
  }
  return { entry, changedAt, old, unwritten };
}

/**
 * Copies a file before a file tool writes it, whether or not snapshots cover it. The function that it gives does so
 * afterwards, and tells the change if there is one.
 */
export function watchWrite({ top, workspace, files }: Store, stretch: Stretch, absolute: string) {
  const isOutside = !isWithin(top, absolute);
  const path = isOutside ? displayPath(absolute) : pathFrom(Buffer.from(routeFrom(workspace, absolute)));
  // A rewind only names these.
  if (isOutside || isGitData(path)) {
    const why = isOutside ? 'outside' : 'git';
    const write = {
      path,
      before: { entry: unseen(why, 'before'), changedAt: [] },
      after: unseen(why, 'after'),
    };
    return (hasSucceeded: boolean): ToolWrite | undefined => (hasSucceeded ? write : undefined);
  }
  const before = sight(files, stretch, path, files.save(path));
  const folder = files.nearestFolder(path);
  const folderTime = () => files.stat(folder)?.ctimeMs ?? 0;
  const [, earlier] = folderTimes(folder, folderTime(), stretch);
  return (): ToolWrite | undefined => {
    const after = files.save(path);
    if (isSame(before.entry, after)) return undefined;
    return { path, before, after, folder: { path: folder, before: earlier, after: folderTime() } };
  };
}

/** Whether a file may have left a place of which the opening snapshot, with these `extras`, has no copy. */
export function mayHaveLeft(files: Files, { at }: Stretch, extras: ReadonlyMap<string, Entry>): boolean {
  const folders: string[] = [];
  for (const [path, entry] of extras) {
    if (!entry.unsaved || REBUILT.test(path)) continue;
    if (!entry.id.startsWith(`${files.stat(path)?.ino}:`)) return true;
    if (isFolder(entry)) folders.push(path);
  }
  let looks = 0;
  for (const folder of folders) {
    const stats = files.stat(folder);
    if (!stats?.isDirectory() || REBUILT.test(folder)) continue;
    if (stats.ctimeMs >= at - CLOCK_LAG_MS) return true;
    // A folder with two links has no folder in it.
    if (stats.nlink === 2 || looks >= MOST_LOOKS) continue;
    for (const name of files.names(folder)) if (looks++ < MOST_LOOKS) folders.push(childOf(folder, name));
  }
  return false;
}
