// What a repository's index holds: the repositories nested in it, and the protected paths that it tracks.
import { spawnSync } from 'node:child_process';
import { join, relative } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { FETCH_NOTHING, RUN_NOTHING } from '../../../util/host-git.ts';
import { isWithin } from '../../../util/paths.ts';
import { trustedPath } from '../../../util/programs.ts';
import { statOf } from './presence.ts';

const LIMITS = { timeout: 10_000, maxBuffer: 512 * 1024 * 1024 };

interface Listing {
  stamp: string;
  entries: string;
  nested: string[];
  /** The answers of `filesIn`, which is asked before every command. */
  files: Map<string, string[]>;
}

function namesAt(entries: string, name: string): string[] {
  if (entries.includes(`\t${name}\0`)) return [name];
  const [, ...rests] = entries.split(`\t${name}/`);
  return rests.map((rest) => `${name}/${rest.slice(0, rest.indexOf('\0'))}`);
}

export class GitIndexes {
  readonly #host: Host;
  readonly #read = new Map<string, Listing>();

  constructor(host: Host) {
    this.#host = host;
  }

  /** The folders below `folder` that the index holds as repositories of their own. */
  nestedIn(folder: string, gitFolder: string): string[] {
    const index = statOf(`${gitFolder}/index`);
    if (!index?.isFile()) return [];
    const stamp = `${index.ino} ${index.ctimeMs} ${index.size}`;
    const known = this.#read.get(folder);
    if (known?.stamp === stamp) return known.nested;

    const list = [`--git-dir=${gitFolder}`, `--work-tree=${folder}`, 'ls-files', '--stage', '-z'];
    const env = { PATH: trustedPath(this.#host), ...FETCH_NOTHING };
    const { status, stdout } = spawnSync('git', [...RUN_NOTHING, ...list], { cwd: folder, env, ...LIMITS });
    // A damaged index frees nothing that was protected.
    const entries = status === 0 ? `\0${stdout.toString()}` : (known?.entries ?? '');
    const names = [...entries.matchAll(/\x00160000 \w+ \d\t([^\0]+)/g)].map(([, name = '']) => name);
    const nested = names
      .map((name) => join(folder, name))
      .filter((path) => path !== folder && isWithin(folder, path));
    this.#read.set(folder, { stamp, entries, nested, files: new Map() });
    return nested;
  }

  /** This file, or the files in this folder, as far as an index that has been read holds them. */
  filesIn(path: string): string[] {
    return [...this.#read].flatMap(([folder, { entries, files }]) => {
      if (!isWithin(folder, path)) return [];
      const found =
        files.get(path) ?? namesAt(entries, relative(folder, path)).map((name) => join(folder, name));
      files.set(path, found);
      return found;
    });
  }
}
