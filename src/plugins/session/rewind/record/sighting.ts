// Finds out when a path changed.
import type { Sighting, Stretch } from '../timeline.ts';
import { isFolder, type Entry } from '../store/entry.ts';
import type { Files } from '../store/files.ts';
import { childOf, foldersAbove } from '../store/names.ts';

/** The kernel stamps files by a clock that can be one tick behind. */
export const CLOCK_LAG_MS = 10;
const MOST_LOOKS = 5000;
/** Tools fill these, and can fill them again. */
const REBUILT = /(?:^|\/)(?:node_modules|\.venv|__pycache__)$/;

/** A folder's change time, and what it was before the file tools last wrote there. */
export function folderTimes(
  folder: string,
  ctimeMs: number,
  { writes }: Stretch,
): [now: number, earlier: number] {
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
