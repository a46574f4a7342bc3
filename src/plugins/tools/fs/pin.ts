// A command in the background can swap a folder for a link between the policy's check and the use of a path.
// On Linux the folder is therefore held open, checked where it really is, and used through its descriptor.
import { closeSync, constants, existsSync, mkdirSync, openSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';

/** Opens a folder without the right to list it. Node does not export the flag. */
const O_PATH = 0o10000000;
const FOLDER = O_PATH | constants.O_DIRECTORY;

/**
 * Calls `use` with a name for `path` that no change to the folders above it can redirect. Throws `moved()` if
 * one has changed already.
 */
export function withPinned<T>(
  path: string,
  createFolders: boolean,
  use: (path: string) => T,
  moved: () => Error,
): T {
  if (process.platform !== 'linux' || path === sep) {
    if (createFolders) mkdirSync(dirname(path), { recursive: true });
    return use(path);
  }
  let existing = dirname(path);
  while (createFolders && !existsSync(existing)) existing = dirname(existing);
  const held: number[] = [];
  const hold = (folder: string, flags: number) => {
    const descriptor = openSync(folder, flags);
    held.push(descriptor);
    return `/proc/self/fd/${descriptor}`;
  };
  try {
    let folder = hold(existing, FOLDER);
    if (readlinkSync(folder) !== existing) throw moved();
    for (const name of path.slice(existing.length).split(sep).filter(Boolean).slice(0, -1)) {
      mkdirSync(join(folder, name));
      folder = hold(join(folder, name), FOLDER | constants.O_NOFOLLOW);
    }
    return use(folder + sep + basename(path));
  } finally {
    for (const descriptor of held) closeSync(descriptor);
  }
}
