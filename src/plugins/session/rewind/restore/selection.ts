// Chooses which of the recorded steps a rewind takes back.
import type { RewindRequest } from '../../../../contracts/rewind.ts';
import { UsageError } from '../../../../util/errors.ts';
import { expandPath } from '../../../../util/real-path.ts';
import { byPath, stepsOf, unlessExpired } from '../changes.ts';
import { isAgents, type Step } from '../record/attribution.ts';
import type { Change } from '../store/entry.ts';
import { routeFrom } from '../store/names.ts';
import type { Objects } from '../store/objects.ts';
import type { Store } from '../store/store.ts';
import type { Stretch, Timeline } from '../timeline.ts';
import { leave, type FilePlan, type Wish } from './plan.ts';

/** What a rewind did to the files. */
export interface Restored {
  changes: Change[];
  /** The steps that later rewinds must not take back again. */
  steps: { path: string; key: string }[];
}

export const loadRestored = (objects: Objects, id?: string): Restored | undefined =>
  unlessExpired(() => (id ? (objects.getJson(id) as Restored) : { changes: [], steps: [] }));

/** Says so if a change was made on another branch than the one that is checked out. */
export function branchMismatch(then: string | undefined, now: string): string | undefined {
  const name = (branch: string) => (branch ? `branch ${branch}` : 'no branch');
  return then === undefined || then === now
    ? undefined
    : `it was changed on ${name(then)}, and you are on ${name(now)}`;
}

type KeyedStep = Step & { key: string; mismatch?: string };

/** The steps that no rewind has taken back, and the stretches whose steps have expired. */
export function stepsInForce({ objects, branch }: Store, { rewinds }: Timeline, stretches: Stretch[]) {
  const undone = rewinds.flatMap(
    ({ finished, restored }) => (finished && loadRestored(objects, restored)?.steps) || [],
  );
  const undoneKeys = new Set(undone.map(({ key }) => key));
  const [now, expired] = [branch(), new Set<Stretch>()];
  const steps = stretches.flatMap((stretch) => {
    const recorded = stepsOf(objects, stretch);
    if (!recorded) expired.add(stretch);
    const mismatch = branchMismatch(stretch.branch, now);
    return (recorded ?? []).map((step, index): KeyedStep => ({
      ...step,
      ...(mismatch && isAgents(step) && { by: 'doubt', mismatch }),
      key: `${stretch.id}/${index}`,
    }));
  });
  return { steps: steps.filter(({ key }) => !undoneKeys.has(key)), expired };
}

function caveatOf({ turn, end }: Stretch, hasExpired: boolean, covered: string): string | [] {
  if (hasExpired) return `The checkpoint of turn ${turn} has expired, so its changes stay.`;
  if (end?.uncovered) return `Only changes by the file tools are undone, because ${end.uncovered}.`;
  return end?.commands
    ? `What commands did to ignored files, to commits and outside the ${covered} is not undone.`
    : [];
}

export function select(store: Store, timeline: Timeline, request: RewindRequest) {
  const { workspace } = store;
  const stretches =
    request.scope === 'conversation' ? [] : timeline.stretches.filter(({ seq }) => seq > request.point);
  const inForce = stepsInForce(store, timeline, stretches);
  const stepsByPath = byPath(inForce.steps);
  const recordedPath = (typed: string) => {
    const path = stepsByPath.has(typed) ? typed : routeFrom(workspace, expandPath(typed, workspace));
    if (stepsByPath.has(path) || request.scope === 'conversation') return path;
    // A mistyped name would have the rewind change the very file that was to be spared.
    throw new UsageError('NOT_CHANGED', `${typed} is not among the files that changed. Nothing was rewound.`);
  };
  const [skip, include] = [
    new Set(request.skip?.map(recordedPath)),
    new Set(request.include?.map(recordedPath)),
  ];

  const hasGaps = inForce.expired.size > 0 || stretches.some(({ end }) => end?.uncovered);
  const wishes: Wish[] = [];
  const left: FilePlan[] = [];
  const taken: Restored['steps'] = [];
  for (const [path, steps] of stepsByPath) {
    const inDoubt = steps.some(({ by }) => by === 'doubt');
    const chosen = steps.filter((step) => isAgents(step) || (step.by === 'doubt' && include.has(path)));
    const byShell = chosen.some(({ by }) => by === 'shell');
    const wish = { path, changes: chosen, hasGaps, ...(byShell && { byShell }), ...(inDoubt && { inDoubt }) };
    const why =
      steps.find(({ mismatch }) => mismatch)?.mismatch ?? 'it may not have been the agent that changed it';
    if (chosen.length === 0 && inDoubt) left.push(leave(wish, 'doubt', `not undone: ${why}`));
    else if (chosen.length === 0) left.push(leave(wish, 'yours', 'only you changed it; untouched'));
    else if (skip.has(path)) left.push(leave(wish, 'skipped', 'left as you asked'));
    else {
      wishes.push(wish);
      for (const { key } of chosen) taken.push({ path, key });
    }
  }
  const covered = stretches.every(({ end }) => end?.repository || !end?.commands)
    ? 'repository'
    : 'workspace';
  const caveats = stretches.flatMap((stretch) => caveatOf(stretch, inForce.expired.has(stretch), covered));
  return { wishes, left, steps: taken, caveats };
}
