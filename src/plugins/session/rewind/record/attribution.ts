// Decides whose each change is.
import { isFolder, isSame, type Change, type Entry } from '../store/entry.ts';
import type { Sighting, ToolWrite } from '../timeline.ts';
import type { Span } from './command-times.ts';
import { CLOCK_LAG_MS } from './sighting.ts';

export interface Step extends Change {
  by: 'tool' | 'shell' | 'doubt' | 'user';
}

/** What is known of one path over a stretch. */
export interface Trail extends Omit<Change, 'before' | 'after'> {
  first: Entry | null;
  writes: readonly ToolWrite[];
  last: Sighting;
}

interface Circumstances {
  commands: readonly Span[];
  /** The agent had no way to change a file but by the file tools. */
  toolsOnly: boolean;
  /** Whether a file may have left a place that has no copy. It reads folders. */
  mayHaveLeft: () => boolean;
}

export const isAgents = ({ by }: Step): boolean => by === 'tool' || by === 'shell';

type Draft = Step & Pick<Sighting, 'old' | 'unwritten'>;

function draftSteps({ first, writes, last, ...place }: Trail, { commands, toolsOnly }: Circumstances) {
  const drafts: Draft[] = [];
  let before = first;
  const isInCommand = (time: number) =>
    commands.some(([from, to]) => time >= from - CLOCK_LAG_MS && time <= to);
  const catchUpWith = ({ entry, changedAt, old, unwritten }: Sighting) => {
    const by = toolsOnly ? 'user' : changedAt.some(isInCommand) ? 'shell' : 'doubt';
    if (!isSame(before, entry)) drafts.push({ ...place, before, after: entry, by, old, unwritten });
  };
  for (const write of writes) {
    catchUpWith(write.before);
    const createdIn = write.folder?.path;
    drafts.push({ ...place, before: write.before.entry, after: write.after, createdIn, by: 'tool' });
    before = write.after;
  }
  catchUpWith(last);
  return drafts;
}

/** A rename shows as a deletion and a creation, and undoing only the second would take the file away. */
function pairRenames(drafts: readonly Draft[], { mayHaveLeft }: Circumstances): void {
  const deletions = drafts.filter(
    ({ before, after, by }) => before && !before.unsaved && !after && by !== 'user',
  );
  const created = new Set(
    drafts.flatMap(({ before, after, by }) => (!before && by === 'shell' ? after?.id : [])),
  );
  for (const deletion of deletions) if (created.has(deletion.before?.id)) deletion.by = 'shell';

  // Content is accounted for if a file tool wrote it, or if a rewind puts it back where it first was.
  const firsts = drafts.filter(({ path, by }, at) => path !== drafts[at - 1]?.path && by !== 'user');
  const written = drafts.filter(({ by }) => by === 'tool');
  const known = new Set([
    ...firsts.map(({ before }) => before?.id),
    ...written.map(({ after }) => after?.id),
  ]);
  const unpaired = drafts.filter(
    ({ before, after, by }) =>
      by === 'shell' &&
      after &&
      !after.unsaved &&
      !isFolder(after) &&
      after.id !== before?.id &&
      !known.has(after.id),
  );
  const arrivals = unpaired.filter(({ before }) => !before);
  // An editor such as `sed -i` makes a new file of one that was moved, so age alone proves nothing.
  const isAnySuspect = arrivals.length > 0 && mayHaveLeft();
  const sources = deletions.filter(({ before, by }) => by === 'shell' && !created.has(before?.id));
  const isOldSuspect = arrivals.filter(({ old }) => old).length > sources.length;
  for (const draft of unpaired)
    if (draft.unwritten || (!draft.before && (isAnySuspect || (draft.old && isOldSuspect))))
      draft.by = 'doubt';
}

/** The steps of each path are in the order in which they happened. */
export function attribute(trails: readonly Trail[], circumstances: Circumstances): Step[] {
  const drafts = trails.flatMap((trail) => draftSteps(trail, circumstances));
  pairRenames(drafts, circumstances);
  // Editors and watchers write to ignored places all the time.
  const isNoise = (step: Step) => !isAgents(step) && (step.after ?? step.before)?.unsaved === 'ignored';
  return drafts.filter((step) => !isNoise(step)).map(({ old, unwritten, ...step }) => step);
}
