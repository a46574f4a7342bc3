// Where the writes to each toolchain cache are kept. They last, so that a later session need not download again.
import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tryLock } from '../../../util/file-lock.ts';
import { sha256 } from '../../../util/hash.ts';

/** A folder for each cache. Two overlays cannot share a layer, so sessions that run at once get different sets. */
export function claimCacheLayers(workspaceData: string, caches: readonly string[]) {
  if (caches.length === 0) return { folders: [], release: () => undefined };
  for (let set = 1; ; set++) {
    const parent = join(workspaceData, 'caches', String(set));
    const lock = tryLock(parent);
    if (lock.holder !== undefined) continue;
    const folders = caches.map((cache) => join(parent, `${basename(cache)}-${sha256(cache).slice(0, 8)}`));
    for (const folder of folders) mkdirSync(join(folder, 'upper'), { recursive: true, mode: 0o700 });
    return { folders, release: lock.release };
  }
}
