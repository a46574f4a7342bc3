// The keys that `dsh login` stores. Another program may share the folder, so only a file with our mark is ours.
import { chmodSync, statSync } from 'node:fs';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { DshError, messageOf, orNothing, UsageError } from '../../../util/errors.ts';
import { tryLock } from '../../../util/file-lock.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { displayPath } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';
import { readText } from '../../../util/text.ts';

const FORMAT = 'dsh-auth';
const VERSION = 1;

/** A file that gives no keys for a `problem` is never replaced. */
interface Content {
  keys: ReadonlyMap<string, string>;
  problem?: string;
}

const unusable = (problem: string): Content => ({ keys: new Map(), problem });

export class AuthFile {
  readonly path: string;
  #last?: { stamp: string; content: Content };

  constructor(path: string) {
    this.path = path;
  }

  /** Always current, so that a login in another terminal reaches a running session. */
  get keys(): ReadonlyMap<string, string> {
    return this.#read().keys;
  }

  /** Without a value, the key is removed. */
  set(name: string, value: string | undefined): void {
    const lock = tryLock(this.path);
    if (lock.holder !== undefined)
      throw new DshError('AUTH_LOCKED', `Process ${lock.holder} is changing ${this.path}. Try again.`);
    try {
      const { keys, problem } = this.#read();
      if (problem) throw new UsageError('AUTH_UNUSABLE', `${displayPath(this.path)} ${problem}`);
      const file = { format: FORMAT, version: VERSION, keys: { ...Object.fromEntries(keys), [name]: value } };
      writePrivateFile(realPath(this.path), `${JSON.stringify(file, null, 2)}\n`);
    } finally {
      lock.release();
    }
  }

  #read(): Content {
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false });
      if (!stats) return { keys: new Map() };
      const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
      if (this.#last?.stamp === stamp) return this.#last.content;
      const content = parse(stats.isFile() ? readText(this.path) : '');
      this.#last = { stamp, content };
      // On a read-only mount, the keys are still worth having.
      if (!content.problem && stats.mode & 0o077) orNothing(() => chmodSync(this.path, 0o600));
      return content;
    } catch (error) {
      return unusable(`cannot be read (${messageOf(error)}). Check its permissions.`);
    }
  }
}

function parse(text: string): Content {
  const file = tryParseJson(text);
  if (!isRecord(file) || file.format !== FORMAT) {
    return unusable(
      "is damaged or is another program's, so it is left alone. Move it away, or put the key in the .env file beside it.",
    );
  }
  if (Number(file.version) > VERSION) return unusable('is from a newer dsh. Upgrade dsh.');
  if (!isRecord(file.keys)) return unusable('is damaged. Remove it, and log in again.');
  const keys = Object.entries(file.keys).filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string',
  );
  return { keys: new Map(keys) };
}
