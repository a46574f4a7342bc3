// Git's loose objects, read and written without git: a file tool's step starts no process, and needs no git.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { DshError, ifExists, orNothing } from '../../../../util/errors.ts';
import { namesIn } from '../../../../util/files.ts';
import { randomId } from '../../../../util/ids.ts';

const isId = (text: string) => /^[0-9a-f]{40}$/.test(text);
const idOf = (object: Buffer) => createHash('sha1').update(object).digest('hex');
const fileOf = (store: string, id: string) => join(store, 'objects', id.slice(0, 2), id.slice(2));

/** Gives nothing for one that is missing or damaged. */
function unpack(file: string, id: string): Buffer | undefined {
  const packed = ifExists(() => readFileSync(file));
  const object = packed && orNothing(() => inflateSync(packed));
  if (object && idOf(object) === id) return object;
  // While it is there, the same content is never saved again.
  if (packed) rmSync(file, { force: true });
  return undefined;
}

export class Objects {
  readonly #store: string;
  /** The stores that a session left behind when its workspace moved. They are only read. */
  readonly others = new Set<string>();

  constructor(store: string) {
    this.#store = store;
  }

  /** Pruning goes by age, and spares all that a young tree holds. Gives false if the object is not there. */
  renew(id: string): boolean {
    const now = new Date();
    return ifExists(() => (utimesSync(fileOf(this.#store, id), now, now), true)) ?? false;
  }

  put(bytes: Buffer): string {
    const object = Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]);
    const id = idOf(object);
    if (this.renew(id)) return id;
    const file = fileOf(this.#store, id);
    // Git prunes drafts of this name that a crash leaves.
    const draft = join(dirname(file), `tmp_obj_${randomId()}`);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, deflateSync(object, { level: 1 }));
    renameSync(draft, file);
    return id;
  }

  list(): { id: string; file: string }[] {
    const folder = join(this.#store, 'objects');
    const ids = namesIn(folder).flatMap((start) => namesIn(join(folder, start)).map((rest) => start + rest));
    return ids.filter(isId).map((id) => ({ id, file: fileOf(this.#store, id) }));
  }

  find(id: string): { isTree: boolean; bytes: Buffer } | undefined {
    for (const store of isId(id) ? [this.#store, ...this.others] : []) {
      const object = unpack(fileOf(store, id), id);
      if (object)
        return {
          isTree: object.toString('latin1', 0, 4) === 'tree',
          bytes: object.subarray(object.indexOf(0) + 1),
        };
    }
    return undefined;
  }

  get(id: string): Buffer {
    const found = this.find(id);
    if (found) return found.bytes;
    throw new DshError('CHECKPOINT_GONE', 'its checkpoint has expired or is damaged');
  }

  putJson(value: unknown, replacer?: (key: string, value: unknown) => unknown): string {
    return this.put(Buffer.from(JSON.stringify(value, replacer)));
  }

  getJson(id: string): unknown {
    return JSON.parse(this.get(id).toString());
  }
}
