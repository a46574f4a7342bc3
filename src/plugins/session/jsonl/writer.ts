// The one writer of a log file.
import {
  closeSync,
  fdatasync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import type { LogWriter } from '../../../contracts/session-store.ts';
import type { LogEvent, SessionHeader } from '../../../contracts/session.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { tryLock } from '../../../util/file-lock.ts';
import { unendedTail } from './lines.ts';
import { openReader, parseEvent } from './reader.ts';

const toLines = (records: readonly object[]) =>
  Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));

export class JsonlWriter implements LogWriter {
  readonly header: SessionHeader;
  readonly #path: string;
  #fd?: number;
  #size = 0;
  #syncedSize = 0;
  #syncing = Promise.resolve();
  #release?: () => void;

  /** The file is made by the first `append`. */
  constructor(path: string, header: SessionHeader) {
    this.#path = path;
    this.header = header;
  }

  static open(path: string, id: string): JsonlWriter {
    const writer = new JsonlWriter(path, openReader(path, id).header);
    writer.#lock();
    try {
      writer.#reopen();
    } catch (error) {
      void writer.close();
      throw writer.#failure(error);
    }
    return writer;
  }

  read(from?: number, warn?: (message: string) => void): Iterable<LogEvent> {
    return this.#size === 0 ? [] : openReader(this.#path, this.header.id).read(from, warn);
  }

  append(events: readonly LogEvent[]): void {
    try {
      if (this.#fd === undefined) this.#create(toLines([this.header, ...events]));
      else this.#extend(this.#fd, toLines(events));
    } catch (error) {
      throw this.#failure(error);
    }
  }

  sync(): Promise<void> {
    const sync = async () => {
      const size = this.#size;
      if (this.#fd === undefined || size === this.#syncedSize) return;
      await promisify(fdatasync)(this.#fd).catch((error: unknown) => Promise.reject(this.#failure(error)));
      this.#syncedSize = size;
    };
    return (this.#syncing = this.#syncing.then(sync, sync));
  }

  async close(): Promise<void> {
    this.#release?.();
    await Promise.allSettled([this.#syncing]);
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = this.#release = undefined;
  }

  #lock(): void {
    const lock = tryLock(this.#path);
    if (lock.holder !== undefined) {
      const { id } = this.header;
      const remedy = `Close it there, or continue a copy with "dsh resume ${id} --fork".`;
      throw new DshError(
        'SESSION_LOCKED',
        `Session ${id} is open in another dsh (process ${lock.holder}). ${remedy}`,
      );
    }
    this.#release = lock.release;
  }

  /** The file appears with its first records in it, so no crash leaves a log without a header. */
  #create(bytes: Buffer): void {
    const draft = `${this.#path}.new`;
    mkdirSync(dirname(draft), { recursive: true, mode: 0o700 });
    if (!this.#release) this.#lock();
    try {
      writeFileSync(draft, bytes, { mode: 0o600 });
      renameSync(draft, this.#path);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
    this.#fd = openSync(this.#path, 'a');
    this.#size = bytes.length;
  }

  /** Makes sure that the next record starts on a line of its own. */
  #reopen(): void {
    const fd = (this.#fd = openSync(this.#path, 'a+'));
    this.#size = this.#syncedSize = fstatSync(fd).size;
    const tail = unendedTail(fd, this.#size);
    if (tail.length === 0) return;
    if (tail.length === this.#size || parseEvent(tail.toString())) this.#extend(fd, Buffer.from('\n'));
    else ftruncateSync(fd, (this.#size -= tail.length));
  }

  #extend(fd: number, bytes: Buffer): void {
    // The lock cannot see a process in another container or on another machine, but its writes show.
    const { size, nlink } = fstatSync(fd);
    if (size !== this.#size || nlink === 0) throw new Error('another program changed or removed the file');
    try {
      writeFileSync(fd, bytes);
    } catch (error) {
      ftruncateSync(fd, this.#size);
      throw error;
    }
    this.#size += bytes.length;
  }

  #failure(error: unknown): DshError {
    const remedy = 'Check the free space and the permissions there, and try again.';
    return new DshError(
      'LOG_WRITE',
      `Cannot save the session to ${this.#path} (${messageOf(error)}). ${remedy}`,
    );
  }
}
