// The paths that would let a command run code on the host later. The list is cheap enough for every command.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import type { ProtectedPath } from '../../../contracts/sandbox.ts';
import { existsIn } from '../../../util/files.ts';
import { gitFolderOf } from '../../../util/git-files.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';
import { GitIndexes } from './git-index.ts';
import { findRepository, repositoryAt, withNestedFolders } from './git.ts';
import { resolved } from './presence.ts';
import { PROTECTED_IN_GIT, PROTECTED_IN_HOME } from './sensitive.ts';

/** Git takes a folder with these for a repository, once its `.git` is missing or damaged. */
const looksBare = (folder: string) =>
  existsIn(folder, 'HEAD') && (existsIn(folder, 'refs') || existsIn(folder, 'commondir'));

/** Git cannot work in a part of a worktree. One that holds the home folder or /tmp is too much to open, though. */
export function worktreeAround(workspace: string): string[] {
  const { top = workspace, folders = [] } = findRepository(workspace) ?? {};
  if (top === workspace || folders.length === 0) return [];
  return [realPath(homedir()), '/tmp'].some((folder) => isWithin(top, folder)) ? [] : [top];
}

export class Protection {
  /** The workspace, the worktree around it, and the folders that were added. */
  readonly roots: readonly string[];
  /** The roots, and the worktrees that they lie in. */
  readonly reach: readonly string[];
  readonly userHome = realPath(homedir());
  readonly inHome = PROTECTED_IN_HOME.map((name): ProtectedPath => ({
    path: join(this.userHome, name),
    kind: 'whole',
  }));
  /** As `inProject` last saw them. */
  readonly indexes: GitIndexes;
  readonly #dotFolders: ProtectedPath[];

  constructor(host: Host, alsoWritable: readonly string[]) {
    this.roots = [host.workspace, ...alsoWritable];
    this.reach = [...new Set(this.roots.flatMap((root) => [root, findRepository(root)?.top ?? root]))];
    this.indexes = new GitIndexes(host);
    this.#dotFolders = this.reach.map((root) => ({ path: join(root, '.dsh'), kind: 'inert' }));
  }

  /** The git folders that have to be writable for a commit. In a worktree that is not, git would stop halfway. */
  gitFolders(): string[] {
    return this.roots
      .flatMap((root) => findRepository(root) ?? [])
      .filter(({ top }) => this.roots.some((root) => isWithin(root, top)))
      .flatMap(({ folders }) => folders);
  }

  inProject(): ProtectedPath[] {
    const tops = new Set(this.reach);
    const paths: ProtectedPath[] = [];
    const gitFolders = new Set<string>();
    for (const top of tops) {
      // A `.git` counts even while there is none, since `git init` may come.
      const entry = join(top, '.git');
      paths.push({ path: entry, kind: 'git-entry' });
      const { folders = [] } = repositoryAt(top) ?? {};
      // What a `.git` names counts whether or not it is to be believed.
      const named = folders[0] === entry ? entry : resolved(gitFolderOf(entry));
      for (const folder of [named, ...folders, ...(looksBare(top) ? [top] : [])])
        if (!gitFolders.has(folder)) for (const each of withNestedFolders(folder)) gitFolders.add(each);
      for (const nested of folders[0] ? this.indexes.nestedIn(top, folders[0]) : [])
        if (existsSync(nested) && resolved(nested) === nested) tops.add(nested);
    }
    for (const folder of gitFolders)
      for (const [name, kind] of PROTECTED_IN_GIT) paths.push({ path: `${folder}/${name}`, kind });
    return [...paths, ...this.#dotFolders];
  }

  /**
   * A mount on a tracked file would break `git switch`. In the home folder, though, `git init` and `git add` must
   * not be a way to free the start-up files.
   */
  mustStayFree(realTarget: string): boolean {
    if (realTarget.includes('/.git/') || !existsSync(realTarget)) return false;
    const isDotFolder = this.roots.some((root) => realTarget === join(root, '.dsh'));
    const worksInHome = this.reach.some((root) => isWithin(root, this.userHome));
    return (isDotFolder || !worksInHome) && this.indexes.filesIn(realTarget).length > 0;
  }
}
