// Takes snapshots. Git finds what changed by an index, which is never edited in place: each snapshot works on a
// link of its own to the newest one, and publishes the result by a rename. So there is no lock to wait for or to
// leave behind, and a killed process spoils nothing.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { codeOf, DshError, ifExists, messageOf } from '../../../../util/errors.ts';
import { randomId } from '../../../../util/ids.ts';
import { isFile } from './entry.ts';
import { prepareStore } from './git.ts';
import { routeFrom } from './names.ts';
import { DAY_MS, isOlder } from './prune.ts';
import { impliedMode, loadSnapshot, saveSnapshot, type Snapshot } from './snapshot.ts';
import { survey, type Scene, type Survey } from './survey.ts';

const baseOf = ({ top, workspace }: Scene) => routeFrom(top, workspace) || undefined;

function usualModeIn({ toStore }: Survey): number {
  const plain = [...toStore.values()].filter((mode) => (mode & 0o100) === 0).sort((a, b) => a - b);
  return plain[plain.length >> 1] ?? fs.constants.S_IFREG | 0o644;
}

function modesAfter(survey: Survey, usualMode: number, last?: Snapshot): Map<string, number> {
  const modes = new Map(last?.modes);
  for (const path of survey.toDrop) modes.delete(path);
  for (const [path, mode] of survey.toStore) {
    if (isFile({ mode, id: '' }) && mode !== impliedMode(mode, usualMode)) modes.set(path, mode);
    else modes.delete(path);
  }
  return modes;
}

/** Links `index` to the newest one of the same folder, and gives the snapshot that was taken with that. */
function adoptNewest(scene: Scene, index: string): Snapshot | undefined {
  const { folder, objects } = scene;
  for (const name of fs.readdirSync(join(folder, 'indexes')).sort().reverse()) {
    try {
      const snapshot = loadSnapshot(objects, name.slice(name.indexOf('-') + 1));
      if (snapshot.base !== baseOf(scene) || !objects.renew(snapshot.tree)) continue;
      fs.linkSync(join(folder, 'indexes', name), index);
      return snapshot;
    } catch {
      // It has expired, or another process has just replaced it.
    }
  }
  return undefined;
}

function publish(indexes: string, index: string, id: string): void {
  const older = fs.readdirSync(indexes).sort();
  const name = `${Date.now()}-${id}`;
  fs.renameSync(index, join(indexes, name));
  // The one before stays, in case another process is about to link to it.
  for (const old of older.slice(0, -1)) if (old !== name) fs.rmSync(join(indexes, old), { force: true });
}

async function touchedSince({ git, top }: Scene, index: string, last: Snapshot) {
  const args = ['diff-files', '-z', '--name-status', '--ignore-submodules'];
  const fields = await git(args, { index, workTree: top });
  const isGone = new Map(last.recent.map((path) => [path, false]));
  for (let at = 0; at < fields.length; at += 2) isGone.set(fields[at + 1] ?? '', fields[at] === 'D');
  return isGone;
}

async function writeTree({ git, top, files }: Scene, index: string, { toStore, toDrop }: Survey) {
  const update = async (flags: string[], paths: string[]) => {
    if (paths.length > 0)
      await git(['update-index', ...flags, '-z', '--stdin'], { index, workTree: top, paths });
  };
  // Git drops what is simply gone in the same run, but refuses a path that something else has taken over.
  const isSimplyGone = (path: string) => !files.stat(path) && files.obstacleTo(path) === undefined;
  const [gone, takenOver] = [toDrop.filter(isSimplyGone), toDrop.filter((path) => !isSimplyGone(path))];
  await update(['--force-remove'], takenOver);
  // In the index's own order, each entry is added at its end.
  await update(['--add', '--remove', '--replace'], [...gone, ...toStore.keys()].sort());
  const [tree = ''] = await git(['write-tree', '--missing-ok'], { index });
  return tree.trim();
}

async function takeWith(scene: Scene, index: string, last?: Snapshot): Promise<string> {
  const found = await survey(scene, last, last && touchedSince(scene, index, last));
  const { toStore, toDrop, ...notes } = found;
  const isUnchanged = toStore.size === 0 && toDrop.length === 0;
  const tree = last && isUnchanged ? last.tree : await writeTree(scene, index, found);
  const usualMode = last?.usualMode ?? usualModeIn(found);
  const modes = modesAfter(found, usualMode, last);
  scene.objects.renew(tree);
  const id = saveSnapshot(scene.objects, { base: baseOf(scene), tree, usualMode, modes, ...notes });
  publish(join(scene.folder, 'indexes'), index, id);
  return id;
}

/** Gives the snapshot's id. Finding that a folder is `TOO_LARGE` takes seconds, so that is remembered for a day. */
export async function takeSnapshot(scene: Scene): Promise<string> {
  const { folder, config, files } = scene;
  const note = join(folder, baseOf(scene) ? 'repository-too-large' : 'too-large');
  const circumstances = JSON.stringify([config, files.stat('.gitignore')?.ctimeMs]);
  const [then, reason] = ifExists(() => fs.readFileSync(note, 'utf8').split('\n')) ?? [];
  if (reason && then === circumstances && !isOlder(note, DAY_MS)) throw new DshError('TOO_LARGE', reason);
  // A file that changes under git's hands fails one try. A damaged index fails two, and is then left out.
  for (let attempt = 1; ; attempt++) {
    prepareStore(folder);
    const index = join(folder, 'running', `index-${randomId()}`);
    try {
      return await takeWith(scene, index, attempt < 3 ? adoptNewest(scene, index) : undefined);
    } catch (error) {
      if (codeOf(error) === 'TOO_LARGE') fs.writeFileSync(note, `${circumstances}\n${messageOf(error)}`);
      if (attempt === 3 || !['GIT_FAILED', 'CHECKPOINT_GONE'].includes(codeOf(error) ?? '')) throw error;
    } finally {
      fs.rmSync(index, { force: true });
    }
  }
}

/** About how many files a snapshot holds, by the header of the shared part of git's index. */
export function countFiles(store: string): number {
  const countIn = (name: string) => {
    const header = Buffer.alloc(12);
    const descriptor = fs.openSync(join(store, name), 'r');
    fs.readSync(descriptor, header);
    fs.closeSync(descriptor);
    return header.readUInt32BE(8);
  };
  const shared = fs.readdirSync(store).filter((name) => name.startsWith('sharedindex.'));
  return Math.max(0, ...shared.map((name) => ifExists(() => countIn(name)) ?? 0));
}
