// A store lasts as long as a session may need it: one in its workspace, or one that used it and has moved since.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../../../../util/files.ts';

export const STORE_FOLDER = 'checkpoints';

export function addUser(store: string, sessionId: string): void {
  mkdirSync(join(store, 'users'), { recursive: true, mode: 0o700 });
  writeFileSync(join(store, 'users', sessionId), '');
}

export function removeUser(deleted: { id: string; workspaceData: string; forks: string[] }): void {
  const root = dirname(deleted.workspaceData);
  for (const folder of namesIn(root).map((name) => join(root, name))) {
    const store = join(folder, STORE_FOLDER);
    const mark = join(store, 'users', deleted.id);
    if (existsSync(mark)) {
      for (const fork of deleted.forks) addUser(store, fork);
      rmSync(mark);
    } else if (folder !== deleted.workspaceData) continue;
    const isNeeded =
      namesIn(join(store, 'users')).length > 0 || namesIn(folder).some((name) => name.endsWith('.jsonl'));
    if (!isNeeded) rmSync(store, { recursive: true, force: true });
  }
}
