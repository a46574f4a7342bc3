// Carries out planned changes. Each file is replaced in one step, and only if it still is as the plan found it.
import * as fs from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { messageOf, orNothing } from '../../../../util/errors.ts';
import { randomId } from '../../../../util/ids.ts';
import { isFolder, isLink, isSame, PERMISSIONS, type Change, type Entry } from '../store/entry.ts';
import { inside } from '../store/files.ts';
import { foldersAbove } from '../store/names.ts';
import type { Store } from '../store/store.ts';

/** Throws if there is any file in it. */
function removeEmptyTree(folder: Buffer): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyTree(inside(folder, entry.name));
  fs.rmdirSync(folder);
}

function withOpen(file: Buffer, flags: string | number, use: (descriptor: number) => void): void {
  const descriptor = fs.openSync(file, flags, 0o600);
  try {
    use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function putFolder({ mode }: Entry, file: Buffer): void {
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory() === false) fs.unlinkSync(file);
  fs.mkdirSync(file, { recursive: true });
  withOpen(file, fs.constants.O_NOFOLLOW, (descriptor) => fs.fchmodSync(descriptor, mode & PERMISSIONS));
}

function putFile({ objects }: Store, entry: Entry, file: Buffer, folder: Buffer): void {
  const replaced = fs.lstatSync(file, { throwIfNoEntry: false });
  const draft = inside(folder, `.dsh-${randomId(8)}.tmp`);
  try {
    if (isLink(entry)) fs.symlinkSync(objects.get(entry.id), draft);
    else
      withOpen(draft, 'wx', (descriptor) => {
        fs.writeFileSync(descriptor, objects.get(entry.id));
        if (replaced && process.getuid?.() === 0) fs.fchownSync(descriptor, replaced.uid, replaced.gid);
        fs.fchmodSync(descriptor, entry.mode & PERMISSIONS);
      });
    if (replaced?.isDirectory()) removeEmptyTree(file);
    fs.renameSync(draft, file);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

function carryOut(store: Store, { path, before, after, folderModes = [] }: Change): void {
  const { files } = store;
  const now = files.save(path);
  // Clearing the way may have emptied a folder of that name.
  if (!isSame(now, before) && !(before === null && isFolder(now))) throw new Error('it changed just now');
  const replace = (file: Buffer, folder: Buffer) => {
    if (after && isFolder(after)) putFolder(after, file);
    else if (after) putFile(store, after, file, folder);
    else if (isFolder(before)) fs.rmdirSync(file);
    else fs.unlinkSync(file);
  };
  files.reach(path, replace, after ? folderModes : undefined);
}

function reasonOf(error: unknown): string {
  const errno = error instanceof Error && 'errno' in error ? Number(error.errno) : 0;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}

/** Gives the reason for each path that failed. */
export function writeChanges(store: Store, changes: readonly Change[]): Map<string, string> {
  const failures = new Map<string, string>();
  const [removals, others] = [changes.filter(({ after }) => !after), changes.filter(({ after }) => after)];
  for (const change of [...removals.toReversed(), ...others]) {
    try {
      carryOut(store, change);
    } catch (error) {
      failures.set(change.path, reasonOf(error));
    }
  }
  const kept = new Set(others.map(({ path }) => path));
  for (const { path, createdIn } of removals)
    for (const folder of foldersAbove(path)) {
      if (folder === createdIn || kept.has(folder)) break;
      // This fails if something is still in it, or if it went with another file.
      if (!orNothing(() => store.files.reach(folder, (file) => (fs.rmdirSync(file), true)))) break;
    }
  return failures;
}
