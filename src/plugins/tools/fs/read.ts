import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, type BigIntStats } from 'node:fs';
import type { FileInfo } from '../../../contracts/fs.ts';
import { DshError } from '../../../util/errors.ts';
import { stampOf } from '../../../util/file-stamp.ts';

export const infoOf = (stats: BigIntStats): FileInfo => ({
  kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special',
  size: Number(stats.size),
  stamp: stampOf(stats),
});

export function requireFile(stats: BigIntStats, shownAs: string): BigIntStats {
  if (stats.isFile()) return stats;
  const what = stats.isDirectory()
    ? 'a folder. Name a file in it'
    : 'a pipe, a socket or a device, not a file';
  throw new DshError('FS_NOT_FILE', `${shownAs} is ${what}.`);
}

/** Opens only a regular file, since opening a pipe blocks and opening a device may act on it. */
export function withFile<T>(
  path: string,
  shownAs: string,
  flags: number,
  use: (descriptor: number, stats: BigIntStats) => T,
): T {
  requireFile(lstatSync(path, { bigint: true }), shownAs);
  const descriptor = openSync(path, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return use(descriptor, requireFile(fstatSync(descriptor, { bigint: true }), shownAs));
  } finally {
    closeSync(descriptor);
  }
}

export const readRange = (path: string, shownAs: string, start: number, length: number) =>
  withFile(path, shownAs, constants.O_RDONLY, (descriptor, stats) => {
    const info = infoOf(stats);
    // The kernel's own files have content and a size of 0.
    const available = info.size === 0 ? length : Math.max(0, info.size - start);
    const bytes = Buffer.allocUnsafe(Math.min(length, available));
    let filled = 0;
    while (filled < bytes.length) {
      const count = readSync(descriptor, bytes, filled, bytes.length - filled, start + filled);
      if (count === 0) break;
      filled += count;
    }
    return { ...info, bytes: bytes.subarray(0, filled) };
  });
