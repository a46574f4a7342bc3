// What a session wrote to its /tmp outlasts the process: a file that was moved there may be the only copy.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { orNothing } from '../../../util/errors.ts';
import { tryLock } from '../../../util/file-lock.ts';
import { namesIn } from '../../../util/files.ts';
import { sha256 } from '../../../util/hash.ts';
import { trustedPath } from '../../../util/programs.ts';
import { realPath } from '../../../util/real-path.ts';

/** As long as systemd keeps what is in the user's own /tmp. */
const KEPT_MS = 10 * 24 * 60 * 60 * 1000;

/** Commands leave read-only folders, as Go does, and a killed run's keeper may still be saving. */
const REMOVE =
  'for folder; do { flock -w 15 9; chmod -R u+rwx "$folder"; rm -rf "$folder"; } 9<"$folder"; done';

const parentOf = ({ home }: Host) => join(realPath(home), 'session-tmp');

function startRemoving(host: Host, folders: readonly string[]) {
  const options = { env: { PATH: trustedPath(host) }, cwd: '/', stdio: 'ignore' } as const;
  return spawn('sh', ['-c', REMOVE, 'dsh-remove', ...folders], options);
}

/** Also those of its worktrees. */
export async function dropKeptTmp(host: Host, sessionId: string): Promise<void> {
  const parent = parentOf(host);
  const folders = namesIn(parent).flatMap((name) =>
    name.split('.')[0] === sessionId ? join(parent, name) : [],
  );
  if (folders.length > 0) await once(startRemoving(host, folders), 'exit');
}

/** A session that is open holds its lock, however long it has been idle. */
function isAbandoned(folder: string): boolean {
  if (Date.now() - (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) <= KEPT_MS)
    return false;
  const lock = tryLock(folder);
  if (lock.holder === undefined) lock.release();
  return lock.holder === undefined;
}

function sweep(host: Host, parent: string): void {
  const expired = namesIn(parent)
    .flatMap((name) => (name === 'locks' ? [] : join(parent, name)))
    .filter(isAbandoned);
  // The next session tries again.
  if (expired.length > 0)
    startRemoving(host, expired)
      .on('error', () => undefined)
      .unref();
}

/** Gives nothing if the folder is in use, since two overlays cannot share a layer. */
export function claimKeptTmp(host: Host, sessionId: string) {
  // A subagent in a worktree has its root's session id, and a /tmp of its own.
  const name = host.origin ? `${sessionId}.${sha256(host.workspace).slice(0, 8)}` : sessionId;
  const parent = parentOf(host);
  const folder = join(parent, name);
  const lock = tryLock(folder);
  if (lock.holder !== undefined) return undefined;
  const files = join(folder, 'files');
  const touch = () => orNothing(() => utimesSync(folder, new Date(), new Date()));
  mkdirSync(files, { recursive: true, mode: 0o700 });
  touch();
  sweep(host, parent);
  return {
    folder,
    files,
    touch,
    release() {
      for (const ifEmpty of [files, folder]) orNothing(() => rmdirSync(ifEmpty));
      lock.release();
    },
  };
}
