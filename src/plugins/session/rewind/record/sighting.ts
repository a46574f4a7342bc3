// Finds out when a path changed.
import type { Sighting, Stretch } from '../timeline.ts';
import type { Entry } from '../store/entry.ts';
import type { Files } from '../store/files.ts';
import { foldersAbove } from '../store/names.ts';

/** The kernel stamps files by a clock that can be one tick behind. */
export const CLOCK_LAG_MS = 10;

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
  const changedAt = own ? [own.ctimeMs] : [];
  // Only a folder shows when a file was deleted, or was moved along with it.
  for (const folder of [...foldersAbove(path), '']) {
    if ((changedAt.at(-1) ?? 0) >= stretch.at) break;
    const stats = files.obstacleTo(folder) === undefined ? files.stat(folder) : undefined;
    if (stats) changedAt.push(...folderTimes(folder, stats.ctimeMs, stretch));
  }
  return { entry, changedAt, old };
}
