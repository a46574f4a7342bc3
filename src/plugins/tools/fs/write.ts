// Writes that a crash cannot tear, and that change a file's content and nothing else about it.
// They are synchronous, so no other agent of this process can come between the last check and the rename.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { staleVersion } from '../../../contracts/fs.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { stampOf } from '../../../util/file-stamp.ts';
import { randomId } from '../../../util/ids.ts';
import { copyAttributes } from './attributes.ts';
import { requireFile, withFile } from './read.ts';

/** The folder is not writable, the owner cannot be given to a new file, or the file is a mount point. */
const CANNOT_RENAME = ['EACCES', 'EPERM', 'EINVAL', 'EROFS', 'EBUSY'];
const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'ENOSYS'];

function withDraft<T>(beside: string, mode: number, use: (path: string, descriptor: number) => T): T {
  const path = join(dirname(beside), `.dsh-${randomId(8)}.tmp`);
  const descriptor = fs.openSync(path, 'wx', mode);
  try {
    return use(path, descriptor);
  } finally {
    fs.closeSync(descriptor);
    fs.rmSync(path, { force: true });
  }
}

export function createFile(path: string, bytes: Buffer): void {
  withDraft(path, 0o666, (draft, descriptor) => {
    fs.writeFileSync(descriptor, bytes);
    fs.fdatasyncSync(descriptor);
    try {
      // Unlike a rename, a link fails if the name has been taken meanwhile.
      fs.linkSync(draft, path);
    } catch (error) {
      if (!NO_HARD_LINKS.includes(codeOf(error) ?? '')) throw error;
      fs.writeFileSync(path, bytes, { flag: 'wx', flush: true });
    }
  });
}

function writeAt(descriptor: number, bytes: Buffer, start: number, end: number): void {
  for (let at = start; at < end;) at += fs.writeSync(descriptor, bytes, at, end - at, at);
}

/** The file grows first, so that a full disk stops the write before any old byte is lost. */
function overwrite(descriptor: number, oldSize: number, bytes: Buffer): void {
  try {
    writeAt(descriptor, bytes, oldSize, bytes.length);
  } catch (error) {
    fs.ftruncateSync(descriptor, oldSize);
    throw error;
  }
  writeAt(descriptor, bytes, 0, Math.min(oldSize, bytes.length));
  fs.ftruncateSync(descriptor, bytes.length);
  fs.fdatasyncSync(descriptor);
}

/** Tells whether a new file could take the old one's place with nothing lost. `check` comes last before that. */
function swap(path: string, { uid, gid, mode }: fs.BigIntStats, bytes: Buffer, check: () => void): boolean {
  try {
    return withDraft(path, 0o600, (draft, descriptor) => {
      fs.writeFileSync(descriptor, bytes);
      fs.fchownSync(descriptor, Number(uid), Number(gid));
      fs.fchmodSync(descriptor, Number(mode & 0o7777n));
      if (!copyAttributes(path, draft, descriptor)) return false;
      fs.fsyncSync(descriptor);
      check();
      fs.renameSync(draft, path);
      return true;
    });
  } catch (error) {
    if (CANNOT_RENAME.includes(codeOf(error) ?? '')) return false;
    throw error;
  }
}

export function replaceFile(path: string, shownAs: string, bytes: Buffer, stamp: string): void {
  const requireUnchanged = (stats = fs.lstatSync(path, { bigint: true })) => {
    if (stampOf(stats) !== stamp) throw staleVersion(shownAs);
  };
  const stats = requireFile(fs.lstatSync(path, { bigint: true }), shownAs);
  // A rename needs no right to write the file, and neither does root.
  if ((stats.mode & 0o222n) === 0n)
    throw new DshError('FS_READ_ONLY', `${shownAs} is read-only. If it is meant to change, chmod it first.`);
  fs.accessSync(path, fs.constants.W_OK);
  if (stats.nlink === 1n && swap(path, stats, bytes, requireUnchanged)) return;
  withFile(path, shownAs, fs.constants.O_WRONLY, (descriptor, opened) => {
    requireUnchanged(opened);
    overwrite(descriptor, Number(opened.size), bytes);
  });
}
