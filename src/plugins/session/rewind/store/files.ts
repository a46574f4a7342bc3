// The files below one folder, reached without following any link in it.
import * as fs from 'node:fs';
import { posix } from 'node:path';
import { codeOf, DshError, ifExists } from '../../../../util/errors.ts';
import { emptyFolder, LINK_MODE, unseen, withoutCopy, type Entry } from './entry.ts';
import { bytesOf, foldersAbove, leadsUp, nameOf, pathFrom } from './names.ts';
import type { Objects } from './objects.ts';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

export const isDenied = (error: unknown): boolean => codeOf(error) === 'EACCES' || codeOf(error) === 'EPERM';

export const inside = (folder: Buffer, path: string): Buffer => Buffer.concat([folder, bytesOf(`/${path}`)]);

export class Files {
  readonly #top: Buffer;
  readonly #base: string;
  readonly #objects: Objects;
  readonly #maxBytes: number;

  /** Paths start at `base`, which lies in `top`, and may lead up from there. */
  constructor(top: string, base: string, objects: Objects, maxBytes: number) {
    this.#top = Buffer.from(top);
    this.#base = base;
    this.#objects = objects;
    this.#maxBytes = maxBytes;
  }

  #fromTop(path: string): string {
    return this.#base ? posix.join(this.#base, path) : path;
  }

  locate(path: string): Buffer {
    return inside(this.#top, this.#fromTop(path));
  }

  /** Gives nothing for what is missing or out of reach. */
  stat(path: string): fs.Stats | undefined {
    try {
      return fs.lstatSync(this.locate(path), { throwIfNoEntry: false });
    } catch (error) {
      if (isDenied(error) || codeOf(error) === 'ENOTDIR' || codeOf(error) === 'ELOOP') return undefined;
      throw error;
    }
  }

  names(folder: string): string[] {
    try {
      return (ifExists(() => fs.readdirSync(this.locate(folder), 'buffer')) ?? []).map(pathFrom);
    } catch (error) {
      if (isDenied(error)) return [];
      throw error;
    }
  }

  /** The nearest folder above `path` that exists. */
  nearestFolder(path: string): string {
    return foldersAbove(path).find((folder) => this.stat(folder)?.isDirectory()) ?? '';
  }

  /** The outermost of the folders above `path` that is a file or a link instead. */
  obstacleTo(path: string): string | undefined {
    return foldersAbove(path).findLast((folder) => this.stat(folder)?.isDirectory() === false);
  }

  /**
   * Calls `use` with a name for `path` whose folders are all real. A background job could swap one for a link
   * meanwhile, so on Linux each is held open and the next is reached through it. With `folderModes`, nearest first,
   * those that are missing are made.
   */
  reach<T>(path: string, use: (file: Buffer, folder: Buffer) => T, folderModes?: readonly number[]): T {
    const held: number[] = [];
    const route = this.#fromTop(path);
    let folder = this.#top;
    try {
      for (const [height, name] of [...foldersAbove(route).map(nameOf).entries()].reverse()) {
        folder = inside(folder, name);
        // Its owner must be able to fill it.
        if (folderModes && !fs.lstatSync(folder, { throwIfNoEntry: false }))
          fs.mkdirSync(folder, (folderModes[height] ?? 0o777) | 0o700);
        if (!fs.lstatSync(folder).isDirectory()) throw new DshError('ENOTDIR', `${name} is not a folder`);
        if (process.platform !== 'linux') continue;
        const descriptor = fs.openSync(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
        held.push(descriptor);
        folder = Buffer.from(`/proc/self/fd/${descriptor}`);
      }
      return use(inside(folder, nameOf(route)), folder);
    } finally {
      for (const descriptor of held) fs.closeSync(descriptor);
    }
  }

  /** What the path holds now. Its content goes into the store. */
  save(path: string): Entry | null {
    // A session that has moved may name what was in its repository, and is not in this one.
    if (leadsUp(this.#fromTop(path))) return unseen('outside');
    try {
      return ifExists(() => this.reach(path, (file) => this.#save(file))) ?? null;
    } catch (error) {
      if (isDenied(error)) return unseen('unreadable');
      throw error;
    }
  }

  #save(file: Buffer): Entry | null {
    const stats = fs.lstatSync(file);
    if (stats.isSymbolicLink())
      return { mode: LINK_MODE, id: this.#objects.put(fs.readlinkSync(file, 'buffer')) };
    if (stats.isDirectory()) return fs.readdirSync(file).length === 0 ? emptyFolder(stats) : null;
    if (!stats.isFile()) return withoutCopy(stats, 'special');
    if (stats.size > this.#maxBytes) return withoutCopy(stats, 'large');
    const descriptor = fs.openSync(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      return { mode: stats.mode, id: this.#objects.put(fs.readFileSync(descriptor)) };
    } finally {
      fs.closeSync(descriptor);
    }
  }
}
