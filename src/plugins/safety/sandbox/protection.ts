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

export class Protection {
  /** The workspace, and the folders that were added to it. */
  readonly roots: readonly string[];
  readonly userHome = realPath(homedir());
  readonly #indexes: GitIndexes;
  readonly #fixed: ProtectedPath[];

  constructor(roots: readonly string[], searchPath: () => string) {
    this.roots = roots;
    this.#indexes = new GitIndexes(searchPath);
    this.#fixed = [
      ...roots.map((root) => ({ path: join(root, '.dsh'), kind: 'inert' as const })),
      ...PROTECTED_IN_HOME.map((name) => ({ path: join(this.userHome, name), kind: 'whole' as const })),
    ];
  }

  /** The git folders that have to be writable for a commit. */
  gitFolders(): string[] {
    return this.roots.flatMap((root) => findRepository(root).folders);
  }

  paths(): ProtectedPath[] {
    const entries = new Set<string>();
    const gitFolders = new Set<string>();
    const visit = (folder: string, repository: Repository) => {
      // A `.git` counts even while there is none, since `git init` may come.
      const entry = join(folder, '.git');
      entries.add(entry).add(repository.pointer ?? entry);
      const found = [folderNamedBy(entry), ...repository.folders, ...(looksBare(folder) ? [folder] : [])];
      for (const gitFolder of new Set(found))
        if (!gitFolders.has(gitFolder)) for (const each of withNestedFolders(gitFolder)) gitFolders.add(each);
      for (const nested of this.#indexes.nestedIn(folder, repository))
        if (isReal(nested)) visit(nested, repositoryAt(nested) ?? { folders: [] });
    };
    for (const root of this.roots) visit(root, findRepository(root));
    return [
      ...[...entries].map((path) => ({ path, kind: 'git-entry' as const })),
      ...[...gitFolders].flatMap((folder) =>
        PROTECTED_IN_GIT.map(([name, kind]) => ({ path: `${folder}/${name}`, kind })),
      ),
      ...this.#fixed,
    ];
  }

  /**
   * A mount on a tracked file would break `git switch`. In the home folder, though, `git init` and `git add` must
   * not be a way to free the start-up files.
   */
  mustStayFree(realTarget: string): boolean {
    const isDotFolder = this.roots.some((root) => realTarget === join(root, '.dsh'));
    const worksInHome = this.roots.some((root) => isWithin(root, this.userHome));
    return (
      (isDotFolder || !worksInHome) && !realTarget.includes('/.git/') && this.#indexes.tracks(realTarget)
    );
  }
}
