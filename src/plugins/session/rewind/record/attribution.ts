// Decides whose each change is.
import { isSame, type Change, type Entry } from '../store/entry.ts';
import type { Sighting, ToolWrite } from '../timeline.ts';
import type { Span } from './command-times.ts';
import { CLOCK_LAG_MS } from './sighting.ts';

export interface Step extends Change {
  by: 'tool' | 'shell' | 'doubt' | 'user';
}

/** What is known of one path over a stretch. */
export interface Trail {
  path: string;
  first: Entry | null;
  writes: readonly ToolWrite[];
  last: Sighting;
  createdIn?: string;
}

export interface Circumstances {
  commands: readonly Span[];
  /** The agent had no way to change a file but by the file tools. */
  toolsOnly: boolean;
}

export const isAgents = ({ by }: Step): boolean => by === 'tool' || by === 'shell';

type Draft = Step & Pick<Sighting, 'old'>;

function draftSteps({ path, first, writes, last, createdIn }: Trail, { commands, toolsOnly }: Circumstances) {
  const drafts: Draft[] = [];
  let before = first;
  const isInCommand = (time: number) =>
    commands.some(([from, to]) => time >= from - CLOCK_LAG_MS && time <= to);
  const catchUpWith = ({ entry, changedAt, old }: Sighting) => {
    const by = toolsOnly ? 'user' : changedAt.some(isInCommand) ? 'shell' : 'doubt';
    if (!isSame(before, entry)) drafts.push({ path, before, after: entry, createdIn, by, old });
  };
  for (const write of writes) {
    catchUpWith(write.before);
    drafts.push({
      path,
      before: write.before.entry,
      after: write.after,
      createdIn: write.folder?.path,
      by: 'tool',
    });
    before = write.after;
  }
  catchUpWith(last);
  return drafts;
}

/** A rename shows as a deletion and a creation, and undoing only the second would take the file away. */
function pairRenames(drafts: readonly Draft[]): void {
  const deletions = drafts.filter(
    ({ before, after, by }) => before && !before.unsaved && !after && by !== 'user',
  );
  const creations = drafts.filter(({ before, by }) => !before && by === 'shell');
  const displaced = new Set(drafts.flatMap(({ before, by }) => (before && by !== 'user' ? before.id : [])));
  const created = new Set(creations.map(({ after }) => after?.id));
  for (const deletion of deletions) if (created.has(deletion.before?.id)) deletion.by = 'shell';

  // An old file under a new name was renamed and then edited, or it came from where no snapshot looks.
  const sources = deletions.filter(({ before, by }) => by === 'shell' && !created.has(before?.id));
  const arrivals = creations.filter(
    ({ after, old }) => old && after && !after.unsaved && !displaced.has(after.id),
  );
  if (arrivals.length > sources.length) for (const arrival of arrivals) arrival.by = 'doubt';
}

/** The steps of each path are in the order in which they happened. */
export function attribute(trails: readonly Trail[], circumstances: Circumstances): Step[] {
  const drafts = trails.flatMap((trail) => draftSteps(trail, circumstances));
  pairRenames(drafts);
  // Editors and watchers write to ignored places all the time.
  const isNoise = (step: Step) => !isAgents(step) && (step.after ?? step.before)?.unsaved === 'ignored';
  return drafts.filter((step) => !isNoise(step)).map(({ old, ...step }) => step);
}
