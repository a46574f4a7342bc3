// A throwaway user, so that a test meets none of the real one's keys, hooks or instructions.
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export interface Place {
  workspace: string;
  /** All the variables that dsh gets, `DSH_HOME` among them. */
  env: Record<string, string | undefined>;
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array> = {}): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** The children of a killed process may write there for a moment yet. Unlike `rmSync`, `rm` lists anew on a retry. */
export const removeFolder = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 10 });

const HOME = process.platform === 'win32' ? 'USERPROFILE' : 'HOME';
const borrowed = new Set<string>();
let realHome: string | undefined;

/** Node finds the home folder in `process.env`, so that is changed until the last such place is removed. */
export function throwawayPlace(): Place & { remove(): Promise<void> } {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'dsh-test-')));
  const [home, workspace] = [join(root, 'home'), join(root, 'project')];
  for (const folder of [home, workspace]) mkdirSync(folder);
  if (borrowed.size === 0) realHome = process.env[HOME];
  borrowed.add((process.env[HOME] = home));
  const { PATH, PATHEXT, LANG } = process.env;
  return {
    workspace,
    env: { PATH, PATHEXT, LANG, [HOME]: home, DSH_HOME: join(home, '.dsh') },
    remove() {
      borrowed.delete(home);
      const next = [...borrowed].at(-1) ?? realHome;
      if (next === undefined) Reflect.deleteProperty(process.env, HOME);
      else process.env[HOME] = next;
      return removeFolder(root);
    },
  };
}
