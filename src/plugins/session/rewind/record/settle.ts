// Ends a stretch: compares its two snapshots, and logs who changed what.
import type { Session } from '../../../../contracts/session.ts';
import { messageOf } from '../../../../util/errors.ts';
import { memoized } from '../../../../util/memo.ts';
import type { Entry } from '../store/entry.ts';
import { leadsUp } from '../store/names.ts';
import { compareSnapshots, loadSnapshot, unsavedAround, type Comparison } from '../store/snapshot.ts';
import type { Shot, Store } from '../store/store.ts';
import type { Stretch } from '../timeline.ts';
import { byPath, isListed } from '../changes.ts';
import { attribute, type Trail } from './attribution.ts';
import { forgetSpans, readSpans } from './command-times.ts';
import { mayHaveLeft, sight } from './sighting.ts';

/** What the process that saw the whole stretch knows. */
interface Ending {
  /** A snapshot that was just taken anyway. */
  closing?: Shot;
  /** Only file tools ran. */
  toolsOnly?: boolean;
  /** The branch on which the commands left the work. */
  branch?: string;
}

/** The files that the stretches of a point have counted so far. */
const countedFor = memoized(() => new Set<string>());

/** Gives the reason if there can be none. */
async function compare(store: Store, stretch: Stretch, closing?: Shot): Promise<Comparison | string> {
  if (stretch.snapshot === undefined) return stretch.uncovered ?? 'there was no snapshot';
  try {
    const from = loadSnapshot(store.objects, stretch.snapshot);
    // One that a crash left may cover less than a snapshot does now.
    const shot = closing ?? (await store.snapshot({ workspaceOnly: !from.base }));
    if (shot.id === undefined) return shot.missing;
    const to = loadSnapshot(store.objects, shot.id);
    return to.base === from.base
      ? await compareSnapshots(store.git, from, to)
      : 'its two snapshots are of different folders';
  } catch (error) {
    return messageOf(error);
  }
}

/** What the opening snapshot holds at a path that a file tool wrote, if it has a copy. */
function firstEntry(comparison: Comparison, path: string, last: Entry | null): Entry | null | undefined {
  const { changes, extrasBefore, extrasAfter, isOfRepository } = comparison;
  if (unsavedAround(extrasBefore, path) || (leadsUp(path) && !isOfRepository)) return undefined;
  const change = changes.get(path);
  if (change) return change.before;
  return unsavedAround(extrasAfter, path) ? null : last;
}

function trailsOf({ files }: Store, stretch: Stretch, comparison?: Comparison): Trail[] {
  const trails = new Map<string, Trail>();
  for (const [path, writes] of byPath(stretch.writes)) {
    const [start, end] = [writes[0]?.before.entry ?? null, writes.at(-1)?.after ?? null];
    const isOnlyNamed = end?.unsaved === 'outside' || end?.unsaved === 'git';
    const last = isOnlyNamed ? { entry: end, changedAt: [] } : sight(files, stretch, path, files.save(path));
    const first = comparison && !isOnlyNamed ? firstEntry(comparison, path, last.entry) : undefined;
    const { createdIn, folderModes } = comparison?.changes.get(path) ?? {};
    trails.set(path, {
      path,
      first: first === undefined ? start : first,
      writes,
      last,
      createdIn,
      folderModes,
    });
  }
  for (const [path, { before, after, ...place }] of comparison?.changes ?? [])
    if (!trails.has(path))
      trails.set(path, { ...place, first: before, writes: [], last: sight(files, stretch, path, after) });
  return [...trails.values()];
}

export async function settle(store: Store, session: Session, stretch: Stretch, ending: Ending = {}) {
  const outcome = await compare(store, stretch, ending.closing);
  const [comparison, uncovered] = typeof outcome === 'string' ? [undefined, outcome] : [outcome];
  const toolsOnly = ending.toolsOnly === true && !stretch.jobs;
  const commands = readSpans(store.folder, stretch.id);
  const steps = attribute(trailsOf(store, stretch, comparison), {
    commands,
    toolsOnly,
    mayHaveLeft: () => !!comparison && mayHaveLeft(store.files, stretch, comparison.extrasBefore),
  });
  const counted = countedFor(stretch.point ?? stretch);
  const countedBefore = counted.size;
  for (const { path } of steps.filter(isListed)) counted.add(path);
  session.append('checkpoint/end', {
    steps: steps.length > 0 ? store.objects.putJson(steps) : undefined,
    files: counted.size - countedBefore,
    commands: commands.length > 0,
    branch: ending.branch,
    uncovered: toolsOnly ? undefined : uncovered,
    repository: comparison?.isOfRepository || undefined,
  });
  session.write();
  forgetSpans(store.folder, stretch.id);
}
