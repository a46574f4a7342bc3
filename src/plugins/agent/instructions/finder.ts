// Finds and reads instruction files. Asked before every step, it normally costs one stat for each folder and file.
import { closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { FileWarning } from '../../../shared/notices.ts';
import { declaredEncoding, decodingProblem } from '../../../util/encoding.ts';
import { ifExists, messageOf } from '../../../util/errors.ts';
import { stampOf } from '../../../util/file-stamp.ts';
import { sha256 } from '../../../util/hash.ts';
import { expandPath } from '../../../util/real-path.ts';

export interface Instructions {
  path: string;
  text: string;
  version: string;
  /** The absolute paths that its `@path` words may mean. */
  imports: readonly string[];
}

interface Folder {
  path: string;
  /** In the order in which they load, and in any letter case. */
  names: readonly string[];
  /** Whether a link or an import may lead to this real path. */
  mayLeadTo(target: string): boolean;
}

const MOST_IMPORTS = 100;
const IMPORT_DEPTH = 5;

/** Code is left out, where `@` means something else. */
function importsIn(text: string, folder: string): string[] {
  const prose = text.replace(/^ *(```|~~~)[^]*?^ *\1|`[^`\n]*`/gm, ' ');
  return [...prose.matchAll(/(?<!\S)@((?:\\ |[^\s\0]){1,255})/g)]
    .slice(0, MOST_IMPORTS)
    .map(([, word = '']) =>
      expandPath(word.replace(/(?:#.*|[.,;:!?)]+)$/, '').replaceAll('\\ ', ' '), folder),
    );
}

function readStart(path: string, limit: number): string {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(limit);
    const bytes = buffer.subarray(0, readSync(descriptor, buffer));
    // The limit may fall inside a character.
    return new TextDecoder(declaredEncoding(bytes)).decode(bytes, { stream: true });
  } finally {
    closeSync(descriptor);
  }
}

export class Finder {
  readonly #known = new Map<string, { stamp: string; value: unknown }>();
  readonly #maxBytes: number;
  readonly #warn: FileWarning;

  constructor(maxBytes: number, warn: FileWarning) {
    this.#maxBytes = maxBytes;
    this.#warn = warn;
  }

  /** Each file is followed by those that it imports. Files with the same text count once. */
  find(folder: Folder): Instructions[] {
    const names = this.#remembered(folder.path, 'isDirectory', () => {
      const present = readdirSync(folder.path).sort();
      return folder.names.flatMap((wanted) =>
        present.filter((name) => name.toLowerCase() === wanted.toLowerCase()),
      );
    });
    const found = new Map<string, Instructions>();
    const add = (path: string, depth: number) => {
      const file = this.#read(folder, path, depth > 0);
      if (!file?.text || found.has(file.version)) return;
      found.set(file.version, file);
      if (depth < IMPORT_DEPTH) for (const imported of file.imports) add(imported, depth + 1);
    };
    for (const name of names ?? []) add(join(folder.path, name), 0);
    return [...found.values()];
  }

  #read(folder: Folder, path: string, isImport: boolean): Instructions | undefined {
    return this.#remembered(path, 'isFile', () => {
      const target = realpathSync(path);
      if ((isImport || target !== path) && !folder.mayLeadTo(target))
        throw new Error(`it ${isImport ? 'is' : 'links to'} a file outside the project, or a hidden one`);
      // Twice the budget, since UTF-16 halves on decoding.
      const text = readStart(target, 2 * this.#maxBytes + 4)
        .replace(/\r\n?/g, '\n')
        .trim();
      if (text.includes('\0')) throw new Error('it is not text');
      const problem = decodingProblem(text);
      if (problem) this.#warn('Misread', path, problem);
      return { path, text, version: sha256(text).slice(0, 16), imports: importsIn(text, dirname(target)) };
    });
  }

  /** Computes a value again only when the path has changed, and so also warns only once. */
  #remembered<T>(path: string, kind: 'isFile' | 'isDirectory', compute: () => T): T | undefined {
    let stamp = 'unreachable';
    try {
      const stats = ifExists(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
      if (!stats?.[kind]()) return undefined;
      stamp = stampOf(stats);
      if (this.#known.get(path)?.stamp !== stamp) this.#known.set(path, { stamp, value: compute() });
    } catch (error) {
      if (this.#known.get(path)?.stamp !== stamp) this.#warn('Skipped', path, messageOf(error));
      this.#known.set(path, { stamp, value: undefined });
    }
    return this.#known.get(path)?.value as T | undefined;
  }
}
