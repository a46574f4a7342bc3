// What a path holds. `null` stands for nothing, and for a folder with something in it, which its files imply.
import { constants, type Stats } from 'node:fs';

/** Why a checkpoint has no copy. */
export type Unsaved = 'ignored' | 'large' | 'unreadable' | 'special' | 'outside' | 'git';

export interface Entry {
  /** The kind and the permissions, as `stat` gives them. */
  mode: number;
  /** The id of the content or of the link's target. Without a copy, it is text that changes when the file does. */
  id: string;
  unsaved?: Unsaved;
}

export interface Change {
  path: string;
  before: Entry | null;
  after: Entry | null;
  /** If it was created, the folders below this one were created with it. */
  createdIn?: string;
  /** If it was deleted, the permissions of the folders above it, nearest first, unless all are the usual ones. */
  folderModes?: number[];
}

export const MEBIBYTE = 1024 * 1024;
export const PERMISSIONS = 0o7777;
export const USUAL_FOLDER_MODE = 0o755;
export const LINK_MODE = constants.S_IFLNK;

const isKind = (kind: number) => (entry: Entry | null) => ((entry?.mode ?? 0) & constants.S_IFMT) === kind;
export const isFile = isKind(constants.S_IFREG);
export const isLink = isKind(constants.S_IFLNK);
export const isFolder = isKind(constants.S_IFDIR);

export const isSame = (a: Entry | null, b: Entry | null): boolean => a?.id === b?.id && a?.mode === b?.mode;

export const emptyFolder = ({ mode }: Stats): Entry => ({ mode, id: '' });

export const unseen = (unsaved: Unsaved, id: string = unsaved): Entry => ({ mode: 0, id, unsaved });

export const withoutCopy = ({ mode, ino, size, ctimeMs }: Stats, unsaved: Unsaved): Entry => ({
  mode,
  id: `${ino}:${size}:${ctimeMs}`,
  unsaved,
});
