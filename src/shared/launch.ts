// Starts a program under the caller's policy, with a private folder that lasts as long as it does.
import type { Caller, Invocation } from '../contracts/sandbox.ts';
import type { Context } from '../kernel/index.ts';
import { makeRunFolder, removeRunFolder } from '../util/run-folder.ts';

/** For the bash that comes first in a sandbox. Each descriptor that dsh inherited would be a way out. */
export const CLOSE_INHERITED = `
for dsh_fd in /dev/fd/*; do
  dsh_fd=\${dsh_fd##*/}
  ((dsh_fd > 2)) && eval "exec $dsh_fd>&-"
done`;

export async function launchWithFolder<T extends { ended: Promise<unknown> }>(
  { host, sandbox }: Context,
  caller: Caller,
  argvFor: (folder: string) => readonly string[],
  start: (launch: Invocation & { folder: string; isWrapped: boolean }) => Promise<T>,
): Promise<T> {
  const folder = makeRunFolder(host.home);
  const remove = () => removeRunFolder(folder);
  try {
    const argv = argvFor(folder);
    const started = await sandbox.launch(caller, { argv, pipes: folder }, (launch) =>
      start({ ...launch, folder, isWrapped: launch.argv.length > argv.length }),
    );
    void started.ended.then(remove, remove);
    return started;
  } catch (error) {
    remove();
    throw error;
  }
}
