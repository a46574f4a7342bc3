// Reads git's tree objects, in which each entry is "MODE NAME", a NUL, and 20 bytes of id.
import { nameOf, parentOf, pathFrom } from './names.ts';
import type { Objects } from './objects.ts';

const ID_BYTES = 20;
const FOLDER_MODE = '40000';

/** Its files and links, and its folders, each with its id. */
export function parseTree(bytes: Buffer = Buffer.alloc(0)) {
  const [files, folders] = [new Map<string, string>(), new Map<string, string>()];
  for (let start = 0; start < bytes.length;) {
    const [space, nul] = [bytes.indexOf(' ', start), bytes.indexOf(0, start)];
    const kind = bytes.toString('latin1', start, space) === FOLDER_MODE ? folders : files;
    start = nul + 1 + ID_BYTES;
    kind.set(pathFrom(bytes.subarray(space + 1, nul)), bytes.toString('hex', nul + 1, start));
  }
  return { files, folders };
}

/** Gives a function that tells what a tree holds in one folder. */
export function treeReader(objects: Objects, root: string) {
  const trees = new Map<string, ReturnType<typeof parseTree>>();
  return function treeAt(folder: string): ReturnType<typeof parseTree> {
    let tree = trees.get(folder);
    if (!tree) {
      const id = folder ? treeAt(parentOf(folder)).folders.get(nameOf(folder)) : root;
      trees.set(folder, (tree = parseTree(id === undefined ? undefined : objects.get(id))));
    }
    return tree;
  };
}
