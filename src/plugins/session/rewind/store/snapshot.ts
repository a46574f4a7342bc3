// A snapshot is a git tree, and a note of what git does not keep.
import { constants } from 'node:fs';
import { posix } from 'node:path';
import { isFolder, isSame, LINK_MODE, USUAL_FOLDER_MODE, type Change, type Entry } from './entry.ts';
import type { Git } from './git.ts';
import { foldersAbove } from './names.ts';
import type { Objects } from './objects.ts';

export interface Snapshot {
  /** Where the workspace lies in it, unless it is a snapshot of just that. */
  base?: string;
  tree: string;
  /** The mode of most files that are not executable. */
  usualMode: number;
  /** The modes that do not follow from that. */
  modes: Map<string, number>;
  /** Empty folders, and all that has no copy. */
  extras: Map<string, Entry>;
  /** Each folder with something in it, parents first, and a number that changes when its names do. */
  folders: Map<string, number>;
  /** The permissions of those that do not have the usual ones. */
  folderModes: Map<string, number>;
  /** Git compares whole seconds, so it may miss the next change to these. */
  recent: string[];
}

export const saveSnapshot = (objects: Objects, snapshot: Snapshot): string =>
  objects.putJson(snapshot, (_, value) => (value instanceof Map ? [...value] : value));

export function loadSnapshot(objects: Objects, id: string): Snapshot {
  const { modes, extras, folders, folderModes, ...rest } = objects.getJson(id) as Snapshot;
  return {
    ...rest,
    modes: new Map(modes),
    extras: new Map(extras),
    folders: new Map(folders),
    folderModes: new Map(folderModes),
  };
}

/** The mode that a file is taken to have, from the kind and the one permission that git keeps. */
export function impliedMode(mode: number, usualMode: number): number {
  if ((mode & constants.S_IFMT) === LINK_MODE) return LINK_MODE;
  return mode & 0o100 ? usualMode | ((usualMode & 0o444) >> 2) : usualMode;
}

/** The entry without a copy that is the path, or a folder above it. */
export const unsavedAround = (extras: Snapshot['extras'], path: string): Entry | undefined =>
  [path, ...foldersAbove(path)].map((place) => extras.get(place)).find((entry) => entry?.unsaved);

function entryIn(snapshot: Snapshot, path: string, gitMode = '0', id = ''): Entry | null {
  const mode = parseInt(gitMode, 8);
  if (mode === 0) return snapshot.extras.get(path) ?? unsavedAround(snapshot.extras, path) ?? null;
  return { mode: snapshot.modes.get(path) ?? impliedMode(mode, snapshot.usualMode), id };
}

/** For each path, git's mode before and after, and then its id before and after. */
async function treeChanges(git: Git, from: Snapshot, to: Snapshot): Promise<Map<string, string[]>> {
  const rows = new Map<string, string[]>();
  const fields = from.tree === to.tree ? [] : await git(['diff-tree', '-r', '-z', from.tree, to.tree]);
  for (let at = 0; at < fields.length; at += 2)
    rows.set(fields[at + 1] ?? '', fields[at]?.slice(1).split(' ') ?? []);

  const withOtherMode = [...from.modes.keys(), ...to.modes.keys()].filter(
    (path) => from.modes.get(path) !== to.modes.get(path) && !rows.has(path),
  );
  const wanted = new Set(withOtherMode);
  for (const line of wanted.size > 0 ? await git(['ls-tree', '-r', '-z', to.tree]) : []) {
    const path = line.slice(line.indexOf('\t') + 1);
    if (!wanted.has(path)) continue;
    const [mode = '', , id = ''] = line.split(/\s/, 3);
    rows.set(path, [mode, mode, id, id]);
  }
  return rows;
}

async function changesBetween(git: Git, from: Snapshot, to: Snapshot): Promise<Change[]> {
  const rows = await treeChanges(git, from, to);
  const paths = new Set([...rows.keys(), ...from.extras.keys(), ...to.extras.keys()]);
  const changes = [...paths].flatMap((path): Change[] => {
    const [modeBefore, modeAfter, idBefore, idAfter] = rows.get(path) ?? [];
    const [before, after] = [
      entryIn(from, path, modeBefore, idBefore),
      entryIn(to, path, modeAfter, idAfter),
    ];
    if (isSame(before, after)) return [];
    const folders = foldersAbove(path);
    if (!before)
      return [{ path, before, after, createdIn: folders.find((folder) => from.extras.has(folder)) }];
    if (after || !folders.some((folder) => from.folderModes.has(folder))) return [{ path, before, after }];
    const folderModes = folders.map((folder) => from.folderModes.get(folder) ?? USUAL_FOLDER_MODE);
    return [{ path, before, after, folderModes }];
  });
  // A folder that was filled or emptied is still the same folder.
  const parents = new Set(changes.flatMap(({ path }) => foldersAbove(path)));
  const isFolderOrNothing = (entry: Entry | null) => !entry || isFolder(entry);
  return changes.filter(
    ({ path, before, after }) =>
      !(parents.has(path) && isFolderOrNothing(before) && isFolderOrNothing(after)),
  );
}

export type Comparison = Awaited<ReturnType<typeof compareSnapshots>>;

/** Both have the same `base`. The paths that it gives start at the workspace, as those in the log do. */
export async function compareSnapshots(git: Git, from: Snapshot, to: Snapshot) {
  const { base } = from;
  const rebase = (path: string) => (base ? posix.relative(`/${base}`, `/${path}`) || '.' : path);
  const extrasOf = ({ extras }: Snapshot) =>
    new Map([...extras].map(([path, entry]) => [rebase(path), entry]));
  const changes = new Map<string, Change>();
  for (const { path, createdIn, ...sides } of await changesBetween(git, from, to))
    changes.set(rebase(path), { ...sides, path: rebase(path), createdIn: createdIn && rebase(createdIn) });
  return { changes, extrasBefore: extrasOf(from), extrasAfter: extrasOf(to), isOfRepository: Boolean(base) };
}
