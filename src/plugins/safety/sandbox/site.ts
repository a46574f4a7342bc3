// What a policy needs to know about this machine, and a check, cheap enough for every command, that it is still so.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { realPath } from '../../../util/real-path.ts';
import { findRepository, withNestedFolders } from './git.ts';
import { HIDDEN_IN_HOME, PROTECTED_IN_GIT, PROTECTED_IN_HOME } from './sensitive.ts';
import { hostSockets } from './sockets.ts';

/** All paths are real. */
export interface Site {
  workspace: string;
  gitFolders: readonly string[];
  protectedPaths: readonly string[];
  hiddenPaths: readonly string[];
  sockets: readonly string[];
}

const below = (folder: string, names: readonly string[]) => names.map((name) => `${folder}/${name}`);
const resolved = (path: string) => (existsSync(path) ? realpathSync.native(path) : path);
const statOf = (path: string) => (existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined);

/** Tells a file from one that later takes its place. */
function identityOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && `${stats.ino} ${stats.birthtimeMs} ${path}`;
}

export class Survey {
  readonly site: Site;
  readonly #env: NodeJS.ProcessEnv;
  readonly #watched: string[];
  readonly #seen: Set<string | undefined>;

  constructor({ workspace, home, inheritedEnv }: Host) {
    const userHome = resolved(homedir());
    const { pointer, folders } = findRepository(workspace);
    // The workspace's own `.git` counts even while there is none, since `git init` may come.
    const gitFolders = [...new Set([join(workspace, '.git'), ...folders])].flatMap(withNestedFolders);
    const protectedPaths = [
      join(workspace, '.dsh'),
      ...(pointer ? [pointer] : []),
      ...gitFolders.flatMap((folder) => below(folder, PROTECTED_IN_GIT)),
      ...below(userHome, PROTECTED_IN_HOME),
    ];
    const hiddenPaths = [realPath(home), ...below(userHome, HIDDEN_IN_HOME)];
    const sockets = [...hostSockets(inheritedEnv)];

    this.#env = inheritedEnv;
    this.#watched = [...protectedPaths, ...hiddenPaths];
    this.#seen = new Set([undefined, ...[...this.#watched, ...sockets].map(identityOf)]);
    this.site = {
      workspace,
      gitFolders: folders,
      protectedPaths: protectedPaths.map(resolved),
      hiddenPaths: hiddenPaths.map(resolved),
      sockets: sockets.filter((path) => statOf(path)?.isSocket()).map(resolved),
    };
  }

  /** A mount covers one file, and not one that appears later or replaces it, as `git config` does. */
  isCurrent(): boolean {
    return [...this.#watched, ...hostSockets(this.#env)].every((path) => this.#seen.has(identityOf(path)));
  }
}
