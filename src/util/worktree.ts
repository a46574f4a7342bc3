// Makes a worktree beside the repository, on the branch `dsh/NAME`, and takes it away again only if it is untouched.
import { existsSync, lstatSync, utimesSync } from 'node:fs';
import { readdir, rmdir } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { messageOf, UsageError } from './errors.ts';
import { sha256 } from './hash.ts';
import { HostGit } from './host-git.ts';
import { takingTurns } from './in-turn.ts';
import { displayPath, isWithin, WORKTREES } from './paths.ts';
import { realFolder, realPath } from './real-path.ts';
import { plural } from './text.ts';

const NAME = /^(?!.*\.(?:\.|lock$|$))\w[\w.-]{0,63}$/;

export interface Worktree {
  name: string;
  branch: string;
  folder: string;
  /** The folder in it that stands where the work began in the checkout. */
  workspace: string;
  /** It was made just now, from a checkout whose uncommitted changes it therefore lacks. */
  lacksChanges: boolean;
  /** Removes it if it is just as it was made. Otherwise it says where it is, and what it holds. */
  close(): Promise<string | undefined>;
}

type Origin = ConstructorParameters<typeof HostGit>[0];

/** Git reads every worktree's files when it adds one, and fails on those that are half written. */
const inTurn = takingTurns();

/** Differs after any write. `git status` can be told to overlook files, and runs what nested repositories say. */
async function stampOf(path: string): Promise<string> {
  const stats = lstatSync(path, { bigint: true });
  if (!stats.isDirectory()) return `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
  const stamps: string[] = [];
  for (const name of (await readdir(path)).sort()) stamps.push(name, await stampOf(join(path, name)));
  return sha256(stamps.join('\0'));
}

class Repository {
  readonly git: HostGit;
  readonly top: string;

  constructor(git: HostGit, top: string) {
    this.git = git;
    this.top = top;
  }

  commitAt(reference: string, folder = this.top): Promise<string | undefined> {
    return this.git.attempt(folder, 'rev-parse', '--verify', '--quiet', `${reference}^{commit}`);
  }

  async changesIn(folder: string): Promise<number> {
    const status = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=all'];
    const lines = await this.git.unfiltered(folder, '--no-optional-locks', ...status);
    return lines ? lines.split('\n').length : 0;
  }

  async holds(folder: string): Promise<boolean> {
    return (await this.git.run(this.top, 'worktree', 'list', '--porcelain'))
      .split('\n')
      .some((line) => line.startsWith('worktree ') && join(line.slice('worktree '.length)) === folder);
  }

  async #gitPath(folder: string, ...query: string[]): Promise<string> {
    return resolve(folder, await this.git.run(folder, 'rev-parse', ...query));
  }

  /** Git writes the index once all the files are there. */
  async isCheckedOut(folder: string): Promise<boolean> {
    return existsSync(await this.#gitPath(folder, '--git-path', 'index'));
  }

  /** A command can put links in the git folder, and git would write through them from outside the sandbox. */
  async refuseLinks(folder: string, reference: string): Promise<void> {
    const common = realPath(await this.#gitPath(this.top, '--git-common-dir'));
    const written = [reference, `logs/${reference}`, `worktrees/${basename(folder)}`, 'reftable'];
    const link = written.map((name) => join(common, name)).find((path) => !isWithin(common, realPath(path)));
    if (link)
      throw new UsageError(
        'NO_WORKTREE',
        `${displayPath(link)} leads out of the git folder, to ${displayPath(realPath(link))}. Remove that link.`,
      );
  }

  /** For a new branch, it gives the function that undoes this unless something has been done there. */
  async add(folder: string, branch: string, head: string): Promise<(() => Promise<boolean>) | undefined> {
    const { git, top } = this;
    const reference = `refs/heads/${branch}`;
    const earlier = await this.commitAt(reference);
    const remove = async () => {
      await this.refuseLinks(folder, reference);
      await git.run(top, 'worktree', 'remove', '--force', folder);
      if (!earlier) await git.run(top, 'update-ref', '-d', reference, head);
      await rmdir(dirname(folder)).catch(() => undefined); // Others may be in it.
    };
    await inTurn(async () => {
      await this.refuseLinks(folder, reference);
      // Git still lists one whose folder was deleted by hand.
      if (await this.holds(folder)) await git.run(top, 'worktree', 'remove', folder);
      const place = earlier ? [folder, branch] : ['-b', branch, folder, head];
      await git.run(top, 'worktree', 'add', '--no-checkout', ...place);
    });
    // Apart, since config can name filters for this branch alone.
    await git
      .unfiltered(folder, 'reset', '--hard', '--quiet', '--no-recurse-submodules')
      .catch(async (error: unknown) => {
        await inTurn(remove);
        throw error;
      });
    if (earlier) return undefined;
    const stamp = await stampOf(folder);
    return async () => {
      const isUntouched =
        (await stampOf(folder)) === stamp &&
        (await git.attempt(folder, 'rev-parse', 'HEAD', reference)) === `${head}\n${head}` &&
        (await git.attempt(folder, 'diff-index', '--cached', '--quiet', head)) !== undefined;
      if (isUntouched) await inTurn(remove);
      return isUntouched;
    };
  }

  async describe(folder: string): Promise<string> {
    const [head = '', tip = ''] = [await this.commitAt('HEAD'), await this.commitAt('HEAD', folder)];
    const branch = await this.git.attempt(folder, 'symbolic-ref', '--short', 'HEAD');
    const commits = Number(await this.git.run(this.top, 'rev-list', '--count', `${head}..${tip}`));
    const changes = plural(await this.changesIn(folder), 'uncommitted change');
    const where = branch ? `on the branch ${branch}` : `at the commit ${tip}`;
    return `The work is ${where}, in the worktree ${folder}: ${plural(commits, 'commit')} to merge, and ${changes}.`;
  }
}

/** A worktree or a branch with that name is used again. */
export async function openWorktree(origin: Origin, name: string): Promise<Worktree> {
  const refuse = (message: string) => new UsageError('NO_WORKTREE', message);
  if (!NAME.test(name))
    throw refuse(
      `${JSON.stringify(name)} cannot name a worktree. Use up to 64 letters, digits, "-", "_" and ".". A task goes before --worktree.`,
    );
  const git = new HostGit(origin);
  const found = await git.run(origin.workspace, 'rev-parse', '--show-toplevel').catch((error: unknown) => {
    throw refuse(
      `A worktree needs a git repository at ${displayPath(origin.workspace)}, but ${messageOf(error)}`,
    );
  });
  const repository = new Repository(git, realPath(found));
  const { top } = repository;
  const head = await repository.commitAt('HEAD');
  if (!head) throw refuse('A worktree starts from a commit, and this repository has none yet. Commit first.');

  const branch = `dsh/${name}`;
  const folder = join(realPath(dirname(top).endsWith(WORKTREES) ? dirname(top) : top + WORKTREES), name);
  const isNew = !existsSync(folder);
  if (!isNew && !(await repository.holds(folder)))
    throw refuse(
      `${displayPath(folder)} is there, but is no worktree of this repository. Choose another name.`,
    );
  // A commit there would delete every file.
  if (!isNew && !(await repository.isCheckedOut(folder)))
    throw refuse(
      `${displayPath(folder)} is only half made. Unless another dsh is making it now, run "git reset --hard" there, or choose another name.`,
    );
  // Another dsh may have made it and still run, and must not take it for untouched.
  if (!isNew) utimesSync(join(folder, '.git'), new Date(), new Date());
  const lacksChanges = isNew && (await repository.changesIn(top)) > 0;
  const removeIfUntouched = isNew ? await repository.add(folder, branch, head) : undefined;
  const workspace = join(folder, relative(top, origin.workspace));
  if (realFolder(workspace) !== workspace) {
    await removeIfUntouched?.();
    throw refuse(
      `${branch} has no folder ${relative(top, origin.workspace)}. Commit a file in it, or start in ${displayPath(top)}.`,
    );
  }

  async function close(): Promise<string | undefined> {
    try {
      return (await removeIfUntouched?.()) ? undefined : await repository.describe(folder);
    } catch (error) {
      return `The branch ${branch} and its worktree ${folder} are left as they are: ${messageOf(error)}`;
    }
  }
  return { name, branch, folder, workspace, lacksChanges, close };
}
