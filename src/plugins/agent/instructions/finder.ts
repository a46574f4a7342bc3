// Finds and reads instruction files. Asked before every step, it normally costs one stat for each folder and file.
import { closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { declaredEncoding } from '../../../util/encoding.ts';
import { messageOf } from '../../../util/errors.ts';
import { stampOf } from '../../../util/file-stamp.ts';
import { sha256 } from '../../../util/hash.ts';

export interface Instructions {
  path: string;
  text: string;
  version: string;
}

export interface Folder {
  path: string;
  /** In the order in which they load, and in any letter case. */
  names: readonly string[];
  /** Whether a link may lead to this real path. */
  mayLinkTo(target: string): boolean;
}

function readStart(path: string, limit: number): string {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(limit);
    const bytes = buffer.subarray(0, readSync(descriptor, buffer));
    return new TextDecoder(declaredEncoding(bytes)).decode(bytes);
  } finally {
    closeSync(descriptor);
  }
}

export class Finder {
  readonly #known = new Map<string, { stamp: string; value: unknown }>();
  readonly #maxBytes: number;
  readonly #warn: (path: string, problem: string) => void;

  constructor(maxBytes: number, warn: (path: string, problem: string) => void) {
    this.#maxBytes = maxBytes;
    this.#warn = warn;
  }

  /** Siblings with the same text count once. */
  find(folder: Folder): Instructions[] {
    const names = this.#remembered(folder.path, 'isDirectory', () => {
      const present = readdirSync(folder.path).sort();
      return folder.names.flatMap((wanted) =>
        present.filter((name) => name.toLowerCase() === wanted.toLowerCase()),
      );
    });
    const files = (names ?? []).flatMap((name) => this.#read(folder, join(folder.path, name)) ?? []);
    return files.filter(
      ({ text, version }, index) => text && files.findIndex((file) => file.version === version) === index,
    );
  }

  #read(folder: Folder, path: string): Instructions | undefined {
    return this.#remembered(path, 'isFile', () => {
      const target = realpathSync(path);
      if (target !== path && !folder.mayLinkTo(target))
        throw new Error('it links to a file outside the project, or to a hidden one');
      // Twice the budget, since UTF-16 halves on decoding.
      const text = readStart(target, 2 * this.#maxBytes + 4)
        .replaceAll('\r\n', '\n')
        .trim();
      return { path, text, version: sha256(text).slice(0, 16) };
    });
  }

  /** Computes a value again only when the path has changed, and so also warns only once. */
  #remembered<T>(path: string, kind: 'isFile' | 'isDirectory', compute: () => T): T | undefined {
    let stamp = 'unreachable';
    try {
      const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
      if (!stats?.[kind]()) return undefined;
      stamp = stampOf(stats);
      if (this.#known.get(path)?.stamp !== stamp) this.#known.set(path, { stamp, value: compute() });
    } catch (error) {
      if (this.#known.get(path)?.stamp !== stamp) this.#warn(path, messageOf(error));
      this.#known.set(path, { stamp, value: undefined });
    }
    return this.#known.get(path)?.value as T | undefined;
  }
}
