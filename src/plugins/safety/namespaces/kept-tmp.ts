// What a session wrote to its /tmp outlasts the process: a file that was moved there may be the only copy.
import { mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { rootIdOf } from '../../../contracts/session.ts';
import { orNothing } from '../../../util/errors.ts';
import { namesIn } from '../../../util/files.ts';
import { realPath } from '../../../util/real-path.ts';

/** As long as systemd keeps what is in the user's own /tmp. */
const KEPT_MS = 10 * 24 * 60 * 60 * 1000;

async function removeWhere(home: string, isDoomed: (id: string, folder: string) => boolean): Promise<void> {
  const parent = join(home, 'tmp');
  const doomed = namesIn(parent).filter((id) => isDoomed(id, join(parent, id)));
  // What a command made unremovable is not worth a failure.
  await Promise.allSettled(doomed.map((id) => rm(join(parent, id), { recursive: true })));
}

const hasExpired = (folder: string) =>
  Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > KEPT_MS;

/** Also those of its subagents in worktrees. */
export const dropKeptTmp = (home: string, sessionId: string): Promise<void> =>
  removeWhere(home, (id) => rootIdOf(id) === sessionId);

export function claimKeptTmp(home: string, sessionId: string) {
  const folder = join(realPath(home), 'tmp', sessionId);
  const files = join(folder, 'files');
  const touch = () => orNothing(() => utimesSync(folder, new Date(), new Date()));
  mkdirSync(files, { recursive: true, mode: 0o700 });
  touch();
  const sweeping = removeWhere(home, (_, other) => hasExpired(other));
  return {
    folder,
    files,
    touch,
    async release() {
      await sweeping;
      for (const ifEmpty of [files, folder]) orNothing(() => rmdirSync(ifEmpty));
    },
  };
}
