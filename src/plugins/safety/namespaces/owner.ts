// Root in a user namespace has power only over the users that it maps. In a container, the workspace is often
// another user's, and then that one user is mapped besides root.
import { statSync, writeFileSync } from 'node:fs';
import { startHelper, type Helper } from '../../../util/helper-process.ts';

/** Gives a process that holds such a namespace, if one is called for and this root may make it. */
export async function namespaceWithOwner(workspace: string, PATH: string): Promise<Helper | undefined> {
  const { uid, gid } = statSync(workspace);
  if (process.getuid?.() !== 0 || uid === 0) return undefined;
  const holder = await startHelper(['unshare', '--user', 'sh', '-c', 'echo ready; read -r _'], { PATH });
  const mapOf = (...ids: number[]) => [...new Set(ids)].map((id) => `${id} ${id} 1\n`).join('');
  try {
    writeFileSync(`/proc/${holder.pid}/uid_map`, mapOf(0, uid));
    writeFileSync(`/proc/${holder.pid}/gid_map`, mapOf(0, process.getgid?.() ?? 0, gid));
    return holder;
  } catch {
    await holder.stop();
    return undefined;
  }
}
