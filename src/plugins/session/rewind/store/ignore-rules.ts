// Which paths git would ignore. Each repository, nested or around the workspace, has rules of its own.
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { MEBIBYTE } from './entry.ts';
import { bytesOf } from './names.ts';

export interface Repository {
  root: string;
  gitFolder: string;
}

interface Rules {
  repository?: Repository;
  /** The one that wins comes first. */
  layers: readonly { base: string; patterns: Ignore }[];
}

export const routeFrom = (base: string, path: string): string => relative(base, path).replaceAll(sep, '/');

/** Git, too, goes on without a file that it cannot read. A pipe of that name would never end. */
export function readSmall(path: string): string {
  try {
    const stats = lstatSync(bytesOf(path));
    return stats.isFile() && stats.size < MEBIBYTE
      ? new TextDecoder().decode(readFileSync(bytesOf(path)))
      : '';
  } catch {
    return '';
  }
}

function repositoryAt(root: string): Repository | undefined {
  const entry = join(root, '.git');
  if (!existsSync(bytesOf(entry))) return undefined;
  return { root, gitFolder: resolve(root, /^gitdir: (.+)/.exec(readSmall(entry))?.[1] ?? entry) };
}

const layerOf = (base: string, text: string) =>
  text ? [{ base, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }] : [];

function matches({ layers }: Rules, path: string, isFolder: boolean): boolean {
  for (const { base, patterns } of layers) {
    const { ignored, unignored } = patterns.test(routeFrom(base, path) + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Reads each file once, so it serves one snapshot. Paths are absolute. */
export class IgnoreRules {
  readonly #defaults: string;
  readonly #byFolder = new Map<string, Rules>();

  constructor(workspace: string, defaults: readonly string[]) {
    this.#defaults = defaults.join('\n');
    const around = this.#rulesIn(dirname(workspace));
    // A home folder under git often ignores everything, the projects in it included.
    const inherits = around.repository && !matches(around, workspace, true);
    this.#byFolder.set(workspace, this.#enter(workspace, inherits ? around : undefined));
  }

  ignores(path: string, isFolder: boolean): boolean {
    return matches(this.#rulesIn(dirname(path)), path, isFolder);
  }

  repositoryOf(path: string): Repository | undefined {
    return this.#rulesIn(dirname(path)).repository;
  }

  #rulesIn(folder: string): Rules {
    let rules = this.#byFolder.get(folder);
    if (!rules) {
      const parent = dirname(folder);
      rules = this.#enter(folder, parent === folder ? undefined : this.#rulesIn(parent));
      this.#byFolder.set(folder, rules);
    }
    return rules;
  }

  #enter(folder: string, around?: Rules): Rules {
    const own = layerOf(folder, readSmall(join(folder, '.gitignore')));
    const repository = repositoryAt(folder);
    if (around && !repository) return { ...around, layers: [...own, ...around.layers] };
    const excluded = repository ? readSmall(join(repository.gitFolder, 'info', 'exclude')) : '';
    return { repository, layers: [...own, ...layerOf(folder, `${this.#defaults}\n${excluded}`)] };
  }
}
