// Removes what has expired, at most once a day.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ifExists } from '../../../../util/errors.ts';
import { namesIn } from '../../../../util/files.ts';
import type { Git } from './git.ts';

export const DAY_MS = 24 * 60 * 60 * 1000;

const pathsIn = (folder: string) => namesIn(folder).map((name) => join(folder, name));
export const isOlder = (path: string, ms: number) =>
  Date.now() - (ifExists(() => statSync(path).mtimeMs) ?? Infinity) > ms;

export async function prune(store: string, git: Git, keepDays: number): Promise<void> {
  const marker = join(store, 'pruned');
  if (!existsSync(marker)) writeFileSync(marker, '');
  if (!isOlder(marker, DAY_MS)) return;
  const keepMs = keepDays * DAY_MS;
  const isExpired = (path: string) => isOlder(path, keepMs);

  const storesOfAllWorkspaces = pathsIn(dirname(dirname(store))).map((folder) =>
    join(folder, basename(store)),
  );
  const expired = [
    ...storesOfAllWorkspaces.filter((other) => isExpired(join(other, 'HEAD'))),
    ...pathsIn(join(store, 'running')).filter(isExpired),
  ];
  // With no snapshots, no object refers to another, and git may not be installed.
  const hasTrees = pathsIn(join(store, 'indexes')).length > 0;
  if (hasTrees) await git(['prune', `--expire=${new Date(Date.now() - keepMs).toISOString()}`]);
  const objects = hasTrees ? [] : pathsIn(join(store, 'objects')).flatMap(pathsIn).filter(isExpired);
  for (const path of [...expired, ...objects]) await rm(path, { recursive: true, force: true });
  writeFileSync(marker, '');
}
