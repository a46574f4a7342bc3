// The paths that would let a command run code on the host later. The list is cheap enough for every command.
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ProtectedPath } from '../../../contracts/sandbox.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';
import { GitIndexes } from './git-index.ts';
import { findRepository, folderNamedBy, repositoryAt, withNestedFolders, type Repository } from './git.ts';
import { PROTECTED_IN_GIT, PROTECTED_IN_HOME } from './sensitive.ts';

const isReal = (path: string) => existsSync(path) && realpathSync.native(path) === path;

/** Git takes a folder with these for a repository, once its `.git` is missing or damaged. */
const looksBare = (folder: string) =>
  existsSync(`${folder}/HEAD`) && (existsSync(`${folder}/refs`) || existsSync(`${folder}/commondir`));

/** Git cannot work in a part of a worktree. One that holds the home folder or /tmp is too much to open, though. */
export function worktreeAround(workspace: string): string[] {
  const { top, folders } = findRepository(workspace);
  if (top === undefined || top === workspace || folders.length === 0) return [];
  return [realPath(homedir()), '/tmp'].some((folder) => isWithin(top, folder)) ? [] : [top];
}

export class Protection {
  /** The workspace, the worktree around it, and the folders that were added. */
  readonly roots: readonly string[];
  readonly userHome = realPath(homedir());
  /** The roots, and the worktrees that they lie in. */
  readonly reach: readonly string[];
  readonly #indexes: GitIndexes;
  readonly #fixed: ProtectedPath[];

  constructor(roots: readonly string[], searchPath: () => string) {
    this.roots = roots;
    this.reach = [...new Set(roots.flatMap((root) => [root, findRepository(root).top ?? root]))];
    this.#indexes = new GitIndexes(searchPath);
    this.#fixed = [
      ...this.reach.map((root) => ({ path: join(root, '.dsh'), kind: 'inert' as const })),
      ...PROTECTED_IN_HOME.map((name) => ({ path: join(this.userHome, name), kind: 'whole' as const })),
    ];
  }

  /** The git folders that have to be writable for a commit. In a worktree that is not, git would stop halfway. */
  gitFolders(): string[] {
    return this.roots
      .map(findRepository)
      .filter(({ top }) => top !== undefined && this.roots.some((root) => isWithin(root, top)))
      .flatMap(({ folders }) => folders);
  }

  paths(): ProtectedPath[] {
    const entries = new Set<string>();
    const gitFolders = new Set<string>();
    const visit = (folder: string, repository: Repository) => {
      // A `.git` counts even while there is none, since `git init` may come.
      const entry = join(folder, '.git');
      entries.add(entry);
      const found = [folderNamedBy(entry), ...repository.folders, ...(looksBare(folder) ? [folder] : [])];
      for (const gitFolder of new Set(found))
        if (!gitFolders.has(gitFolder)) for (const each of withNestedFolders(gitFolder)) gitFolders.add(each);
      for (const nested of this.#indexes.nestedIn(folder, repository))
        if (isReal(nested)) visit(nested, repositoryAt(nested) ?? { folders: [] });
    };
    for (const folder of this.reach) visit(folder, repositoryAt(folder) ?? { folders: [] });
    return [
      ...[...entries].map((path) => ({ path, kind: 'git-entry' as const })),
      ...[...gitFolders].flatMap((folder) =>
        PROTECTED_IN_GIT.map(([name, kind]) => ({ path: `${folder}/${name}`, kind })),
      ),
      ...this.#fixed,
    ];
  }

  /** The tracked files at or below a path, by the indexes as `paths` last saw them. */
  trackedIn(path: string): string[] {
    return this.#indexes.filesIn(path);
  }

  /**
   * A mount on a tracked file would break `git switch`. In the home folder, though, `git init` and `git add` must
   * not be a way to free the start-up files.
   */
  mustStayFree(realTarget: string): boolean {
    const isDotFolder = this.roots.some((root) => realTarget === join(root, '.dsh'));
    const worksInHome = this.reach.some((root) => isWithin(root, this.userHome));
    return (
      (isDotFolder || !worksInHome) && !realTarget.includes('/.git/') && this.trackedIn(realTarget).length > 0
    );
  }
}
