// Works out what each file would hold with some of its changes taken back. It touches no file.
import type { LeftBecause, LineCounts, RewindFile } from '../../../../contracts/rewind.ts';
import { codeOf, messageOf } from '../../../../util/errors.ts';
import { joinRuns, lineCounter } from '../changes.ts';
import { editsBetween, merge } from '../lines.ts';
import {
  isFile,
  isFolder,
  isSame,
  PERMISSIONS,
  type Change,
  type Entry,
  type Unsaved,
} from '../store/entry.ts';
import { foldersAbove } from '../store/names.ts';
import type { Objects } from '../store/objects.ts';
import type { Store } from '../store/store.ts';

const LOCATE_EDIT_MS = 200;

const NO_COPY: Record<Unsaved, string> = {
  ignored: 'it is ignored',
  large: 'it is larger than the limit for checkpoints',
  unreadable: 'it cannot be read',
  special: 'it is not a regular file',
  outside: 'it is outside the workspace',
  git: "it is git's own data",
};

/** The changes to take back in one file, oldest first. */
export interface Wish extends Pick<RewindFile, 'path' | 'byShell' | 'inDoubt'> {
  changes: readonly Change[];
  /** Some of the agent's changes are not on record, so an edit that stays may be one of them. */
  hasGaps?: boolean;
}

export interface FilePlan {
  file: RewindFile;
  /** Absent if the file is left. */
  change?: Change;
}

export const leave = (
  { path, inDoubt }: Pick<Wish, 'path' | 'inDoubt'>,
  left: LeftBecause,
  detail: string,
): FilePlan => ({
  file: { path, action: 'leave', left, ...(inDoubt && { inDoubt }), detail },
});

/** Gives `undefined` for a conflict. */
function takeBack(objects: Objects, { before, after }: Change, now: Entry | null): Entry | null | undefined {
  if (isSame(now, after) || isSame(now, before)) return before;
  if (!before || !after || !now || ![before, after, now].every(isFile)) return undefined;
  const flipped = before.mode ^ after.mode;
  const mode = (now.mode & ~flipped) | (before.mode & flipped);
  if (before.id === after.id) return { mode, id: now.id };
  if (now.id === after.id || now.id === before.id) return { mode, id: before.id };
  const merged = merge(objects.get(after.id), objects.get(now.id), objects.get(before.id));
  return merged && { mode, id: objects.put(merged) };
}

function whatStays(objects: Objects, original: Entry | null, target: Entry | null, anEdit: string): string {
  if (!original || !target || original.id === target.id) return '';
  const [edit, ...more] =
    editsBetween(objects.get(original.id), objects.get(target.id), LOCATE_EDIT_MS) ?? [];
  return edit && more.length === 0 ? `; ${anEdit} on line ${edit.start + 1} stays` : '; later edits stay';
}

function describeRevert({ added, removed }: LineCounts, now: Entry, target: Entry): string {
  if (now.id === target.id) return `set the mode back to ${(target.mode & PERMISSIONS).toString(8)}`;
  return ['undo', added && `+${added}`, removed && `-${removed}`].filter(Boolean).join(' ');
}

/** Gives nothing if the file already is as it should be. */
function planFile({ objects, files }: Store, wish: Wish, countLines: ReturnType<typeof lineCounter>) {
  const { changes, hasGaps, ...about } = wish;
  const runs = joinRuns(changes);
  const [first] = runs;
  if (!first) return undefined;
  const unsaved = runs.flatMap(({ before, after }) => before?.unsaved ?? after?.unsaved ?? [])[0];
  if (unsaved) return leave(wish, 'unsaved', `not undone: ${NO_COPY[unsaved]}`);
  const now = files.save(wish.path);
  if (now?.unsaved) return leave(wish, 'unsaved', `not undone: ${NO_COPY[now.unsaved]}`);

  let target = now;
  for (const run of runs.toReversed()) {
    const earlier = takeBack(objects, run, target);
    if (earlier === undefined)
      return leave(wish, 'conflict', `not undone: ${now ? 'a later edit overlaps' : 'it was deleted since'}`);
    target = earlier;
  }
  if (isSame(now, target)) return undefined;
  // Both copies must be sound: one is about to be written, and the other is all that an undo will have.
  for (const entry of [now, target]) if (entry && !isFolder(entry)) objects.get(entry.id);

  const counts = countLines(runs);
  const action = !target ? 'delete' : now ? 'revert' : 'restore';
  const what = now && target ? describeRevert(counts, now, target) : action;
  const stays = whatStays(
    objects,
    first.before,
    target,
    wish.inDoubt ? 'an edit in doubt' : hasGaps ? 'a later edit' : 'your later edit',
  );
  const detail = `${what}${wish.byShell ? ' (by shell)' : ''}${stays}`;
  // A deletion takes the folders that came with the file, and so will the undoing of a restoration.
  const createdIn = target ? files.nearestFolder(wish.path) : first.createdIn;
  const folderModes = target
    ? changes.findLast((change) => change.folderModes)?.folderModes
    : foldersAbove(wish.path).map((folder) => (files.stat(folder)?.mode ?? 0) & PERMISSIONS);
  const change = { path: wish.path, before: now, after: target, createdIn, folderModes };
  return { file: { ...about, action, ...counts, detail }, change } satisfies FilePlan;
}

export function planFiles(store: Store, wishes: readonly Wish[]): FilePlan[] {
  const countLines = lineCounter(store.objects);
  const plans = wishes.flatMap((wish): FilePlan | [] => {
    try {
      return planFile(store, wish, countLines) ?? [];
    } catch (error) {
      if (codeOf(error) !== 'CHECKPOINT_GONE') throw error;
      return leave(wish, 'unsaved', `not undone: ${messageOf(error)}`);
    }
  });
  // A folder that the agent made empty, and filled later, goes with its files too.
  const made = new Map(wishes.map(({ path, changes: [first] }) => [path, !first?.before && first]));
  for (const { change } of plans)
    while (change && !change.after && change.createdIn) {
      const folder = made.get(change.createdIn);
      if (!folder) break;
      change.createdIn = folder.createdIn;
    }
  const makesWay = ({ change }: FilePlan) => change && (!change.after || isFolder(change.after));
  const cleared = new Set(plans.filter(makesWay).map(({ file }) => file.path));
  return plans.map((plan) => {
    const obstacle = plan.change && store.files.obstacleTo(plan.file.path);
    if (obstacle === undefined || cleared.has(obstacle)) return plan;
    return leave(plan.file, 'conflict', `not undone: ${obstacle} is no longer a folder`);
  });
}
