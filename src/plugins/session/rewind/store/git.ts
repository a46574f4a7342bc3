// Runs git on the shadow store. It gets no variable and reads no config of the user's or of a repository's, so
// there is no filter, hook or monitor for it to run.
import { existsSync, mkdirSync, utimesSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { runGit, type GitRun } from '../../../../shared/run-git.ts';
import { writePrivateFile } from '../../../../util/atomic-write.ts';
import { bytesOf, splitNames } from './names.ts';

const SETTINGS = Object.entries({
  'core.hooksPath': devNull,
  'core.looseCompression': 1,
  // Writing the index then costs by what changed, and not by the size of the workspace.
  'core.splitIndex': true,
  'splitIndex.sharedIndexExpire': '1.hour.ago',
  // Nothing is ever checked out, so no name is dangerous.
  'core.protectNTFS': false,
  'core.protectHFS': false,
}).flatMap(([key, value]) => ['-c', `${key}=${value}`]);

/** These outrank every .gitattributes, so bytes are stored as they are. */
const ATTRIBUTES = '* -text -eol -crlf -filter -ident -working-tree-encoding\n';

/** Takes `paths` on its standard input, and gives the output, split at each NUL. */
export type Git = (
  args: readonly string[],
  options?: { index?: string; workTree?: string; paths?: readonly string[] },
) => Promise<string[]>;

/** `HEAD` comes last, so it stands for a whole store, and its time says when that was last used. */
export function prepareStore(store: string): void {
  const head = join(store, 'HEAD');
  if (!existsSync(head)) {
    for (const folder of ['objects', 'refs', 'indexes', 'running'])
      mkdirSync(join(store, folder), { recursive: true, mode: 0o700 });
    writePrivateFile(join(store, 'info', 'attributes'), ATTRIBUTES);
    writePrivateFile(head, 'ref: refs/heads/none\n');
  }
  utimesSync(head, new Date(), new Date());
}

export const gitIn =
  (store: string, run: GitRun): Git =>
  async (args, { index, workTree = run.cwd, paths } = {}) => {
    const env = {
      ...run.env,
      GIT_DIR: store,
      GIT_WORK_TREE: workTree,
      GIT_INDEX_FILE: index,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
    };
    const input = paths && bytesOf(`${paths.join('\0')}\0`);
    const output = await runGit([...SETTINGS, ...args], { ...run, cwd: workTree, env, input });
    return splitNames(output, '\0').filter(Boolean);
  };
