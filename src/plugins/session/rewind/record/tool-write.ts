// Copies a file before and after a file tool writes it, whether or not snapshots cover it.
import { displayPath, isWithin } from '../../../../util/paths.ts';
import { isSame, type Unsaved } from '../store/entry.ts';
import { routeFrom } from '../store/ignore-rules.ts';
import { isGitData, pathFrom } from '../store/names.ts';
import type { Store } from '../store/store.ts';
import type { Stretch, ToolWrite } from '../timeline.ts';
import { folderTimes, sight } from './sighting.ts';

type Finish = (outcome: { failed: boolean }) => ToolWrite | undefined;

/** A rewind only names such a file. */
const outOfBounds =
  (path: string, unsaved: Unsaved): Finish =>
  ({ failed }) => {
    const entry = (id: string) => ({ mode: 0, id, unsaved });
    return failed
      ? undefined
      : { path, before: { entry: entry('before'), changedAt: [] }, after: entry('after') };
  };

/** Call it before the write, and what it gives afterwards. */
export function watchWrite({ workspace, files }: Store, stretch: Stretch, absolute: string): Finish {
  if (!isWithin(workspace, absolute)) return outOfBounds(displayPath(absolute), 'outside');
  const path = pathFrom(Buffer.from(routeFrom(workspace, absolute)));
  if (isGitData(path)) return outOfBounds(path, 'git');

  const before = sight(files, stretch, path, files.save(path));
  const folder = files.nearestFolder(path);
  const folderTime = () => files.stat(folder)?.ctimeMs ?? 0;
  const [, earlier] = folderTimes(folder, folderTime(), stretch);
  return () => {
    const after = files.save(path);
    if (isSame(before.entry, after)) return undefined;
    return { path, before, after, folder: { path: folder, before: earlier, after: folderTime() } };
  };
}
