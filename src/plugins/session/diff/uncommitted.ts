// How the repository differs from its last commit: staged, unstaged and new files alike.
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { RevisedFile } from '../../../contracts/rewind.ts';
import type { ScratchGit } from './scratch-git.ts';

export const MAX_BYTES = 4 << 20;
const MOST_FILES = 1000;
/** New files are read to count their lines, until this much has been. */
const COUNTED_BYTES = 16 << 20;
const NOTHING = Buffer.alloc(0);
const SUBMODULE = '160000';
const RAW = /:(\d+) \d+ (\w+) \w+ ([A-Z])\0([^\0]+)\0/gy;
const COUNTS = /(\d+|-)\t(\d+|-)\t([^\0]+)\0/g;

function contentOf(file: string): Buffer | undefined {
  try {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return readlinkSync(file, 'buffer');
    return stats.isFile() && stats.size <= MAX_BYTES ? readFileSync(file) : undefined;
  } catch {
    // The pager says that there is no copy.
    return undefined;
  }
}

function lineCount(bytes: Buffer): number {
  let count = Number(bytes.length > 0 && bytes.at(-1) !== 0x0a);
  for (let at = bytes.indexOf(0x0a); at >= 0; at = bytes.indexOf(0x0a, at + 1)) count++;
  return count;
}

async function tracked(git: ScratchGit, pathspec: string): Promise<RevisedFile[]> {
  // To see whether a submodule is dirty, git would run in it, with that submodule's config.
  const options = ['--raw', '--numstat', '-z', '--no-abbrev', '--no-renames', '--ignore-submodules=dirty'];
  const output = (await git.run('diff', ...options, git.head, '--', pathspec)).toString();
  const records = [...output.matchAll(RAW)];
  const rest = output.slice(records.reduce((length, [record]) => length + record.length, 0));
  const counts = new Map(
    [...rest.matchAll(COUNTS)].map(([, added, removed, path]) => [path, { added, removed }]),
  );
  return records.map(([, mode, id = '', status, path = '']): RevisedFile => {
    const { added = '-', removed } = counts.get(path) ?? {};
    const committed = () => (mode === SUBMODULE ? undefined : git.run('cat-file', 'blob', id));
    return {
      path,
      change: status === 'A' ? 'added' : status === 'D' ? 'deleted' : 'modified',
      ...(added !== '-' && { added: Number(added), removed: Number(removed) }),
      revisions: async () => [
        {
          before: status === 'A' ? NOTHING : await committed(),
          after: status === 'D' ? NOTHING : contentOf(join(git.top, path)),
        },
      ],
    };
  });
}

/** Of the whole repository, or only of the workspace. Either way, paths start at the workspace. */
export async function uncommitted(git: ScratchGit, workspace: string, isWhole: boolean) {
  const pathspec = isWhole ? ':/' : '.';
  const changed = await tracked(git, pathspec);
  const others = await git.run('ls-files', '--others', '--exclude-standard', '--full-name', '-z', pathspec);
  const fresh = others.toString().split('\0').filter(Boolean);
  let budget = COUNTED_BYTES;
  const created = fresh.slice(0, MOST_FILES).map((path): RevisedFile => {
    const read = () => contentOf(join(git.top, path));
    const bytes = budget > 0 ? read() : undefined;
    budget -= bytes?.length ?? 0;
    return {
      path,
      change: 'added',
      ...(bytes && !bytes.includes(0) && { added: lineCount(bytes), removed: 0 }),
      revisions: () => [{ before: NOTHING, after: read() }],
    };
  });
  const files = [...changed, ...created]
    .map((file) => ({ ...file, path: relative(workspace, join(git.top, file.path)) }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  return { files, more: fresh.length - created.length };
}
