// Ends a stretch: compares its two snapshots, and logs who changed what.
import type { Session } from '../../../../contracts/session.ts';
import { messageOf } from '../../../../util/errors.ts';
import type { Change, Entry } from '../store/entry.ts';
import { compareSnapshots, loadSnapshot, unsavedAround, type Snapshot } from '../store/snapshot.ts';
import type { Shot, Store } from '../store/store.ts';
import type { Stretch, ToolWrite } from '../timeline.ts';
import { byPath, isListed } from '../changes.ts';
import { attribute, type Trail } from './attribution.ts';
import { forgetSpans, readSpans } from './command-times.ts';
import { mayHaveLeft, sight } from './sighting.ts';

interface Comparison {
  from: Snapshot;
  to: Snapshot;
  changes: Map<string, Change>;
}

/** Gives the reason if there can be none. */
async function compare(store: Store, stretch: Stretch, closing?: Shot): Promise<Comparison | string> {
  if (stretch.snapshot === undefined) return stretch.uncovered ?? 'there was no snapshot';
  const shot = closing ?? (await store.snapshot());
  if (shot.id === undefined) return shot.missing;
  try {
    const [from, to] = [loadSnapshot(store.objects, stretch.snapshot), loadSnapshot(store.objects, shot.id)];
    const changes = await compareSnapshots(store.git, from, to);
    return { from, to, changes: new Map(changes.map((change) => [change.path, change])) };
  } catch (error) {
    return messageOf(error);
  }
}

/** What the opening snapshot holds at a path that a file tool wrote, if it has a copy. */
function firstEntry(
  { from, to, changes }: Comparison,
  path: string,
  last: Entry | null,
): Entry | null | undefined {
  if (unsavedAround(from, path)) return undefined;
  const change = changes.get(path);
  if (change) return change.before;
  return unsavedAround(to, path) ? null : last;
}

function trailsOf({ files }: Store, stretch: Stretch, comparison?: Comparison): Trail[] {
  const written = byPath(stretch.writes);
  const trailOfWrites = ([path, writes]: [string, ToolWrite[]]): Trail => {
    const [start, end] = [writes[0]?.before.entry ?? null, writes.at(-1)?.after ?? null];
    if (end?.unsaved === 'outside' || end?.unsaved === 'git')
      return { path, first: start, writes, last: { entry: end, changedAt: [] } };
    const last = sight(files, stretch, path, files.save(path));
    const first = comparison && firstEntry(comparison, path, last.entry);
    const createdIn = comparison?.changes.get(path)?.createdIn;
    return { path, first: first === undefined ? start : first, writes, last, createdIn };
  };
  const trailOfChange = ({ path, before, after, createdIn }: Change): Trail => ({
    path,
    first: before,
    writes: [],
    last: sight(files, stretch, path, after),
    createdIn,
  });
  const others = [...(comparison?.changes.values() ?? [])].filter(({ path }) => !written.has(path));
  return [...Array.from(written, trailOfWrites), ...others.map(trailOfChange)];
}

export interface Ending {
  /** A snapshot that was just taken anyway. */
  closing?: Shot;
  /** The process that saw the whole stretch knows that only file tools ran. */
  toolsOnly?: boolean;
  /** It also knows on which branch the commands left the work. */
  branch?: string;
  /** Files that are not counted again. This stretch's are added. */
  counted?: Set<string>;
}

export async function settle(store: Store, session: Session, stretch: Stretch, ending: Ending = {}) {
  const comparison = await compare(store, stretch, ending.closing);
  const isCovered = typeof comparison !== 'string';
  const toolsOnly = ending.toolsOnly === true && !stretch.jobs;
  const commands = readSpans(store.folder, stretch.id);
  const steps = attribute(trailsOf(store, stretch, isCovered ? comparison : undefined), {
    commands,
    toolsOnly,
    mayHaveLeft: () => isCovered && mayHaveLeft(store.files, stretch, comparison.from.extras),
  });
  const { counted = new Set() } = ending;
  const countedBefore = counted.size;
  for (const { path } of steps.filter(isListed)) counted.add(path);
  session.append('checkpoint/end', {
    steps: steps.length > 0 ? store.objects.putJson(steps) : undefined,
    files: counted.size - countedBefore,
    commands: commands.length > 0,
    branch: ending.branch,
    uncovered: isCovered || toolsOnly ? undefined : comparison,
  });
  session.write();
  forgetSpans(store.folder, stretch.id);
}
