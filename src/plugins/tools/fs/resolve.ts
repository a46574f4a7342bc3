// `realpath` will not do: it fails on a path that does not exist yet, and it would follow links as the host
// sees them, where the session may have a /tmp of its own.
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, parse, sep } from 'node:path';
import { DshError, ifExists } from '../../../util/errors.ts';
import { expandHome } from '../../../util/real-path.ts';

const MAX_LINKS = 40;

/** The folder where a path starts, and the names to follow from there. `..` stays, as a link may precede it. */
function route(from: string, path: string): [start: string, names: string[]] {
  const namesOf = (rest: string) => rest.split(sep === '/' ? '/' : /[\\/]/).filter(Boolean);
  if (!isAbsolute(path)) return [from, namesOf(path)];
  if (`${path}${sep}`.startsWith(`${from}${sep}`)) return [from, namesOf(path.slice(from.length))];
  const { root } = parse(path);
  return [root, namesOf(path.slice(root.length))];
}

export async function resolvePath(
  workspace: string,
  path: string,
  hostPath: (path: string) => Promise<string>,
): Promise<string> {
  if (path.includes('\0')) throw new DshError('FS_INVALID_PATH', 'A path cannot contain a NUL character.');
  const [start, names] = route(workspace, expandHome(path));
  let current = start;
  let links = 0;
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    current = join(current, name);
    const onHost = await hostPath(current);
    const stats = ifExists(() => lstatSync(onHost));
    if (stats?.isSymbolicLink()) {
      if (++links > MAX_LINKS)
        throw new DshError(
          'FS_INVALID_PATH',
          `${path} leads through a loop of symbolic links, or over ${MAX_LINKS} of them.`,
        );
      const [linkStart, linkNames] = route(dirname(current), readlinkSync(onHost));
      current = linkStart;
      names.unshift(...linkNames);
    } else if (stats && onHost === current && process.platform !== 'linux') {
      // Names ignore case here, and the policy must see `.git` where the model wrote `.GIT`.
      current = realpathSync.native(current);
    }
  }
  return current;
}
