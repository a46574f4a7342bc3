// The one writer of a log file.
import {
  closeSync,
  constants,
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
import { unendedTail } from './lines.ts';
import { openReader, parseEvent } from './reader.ts';

const toLines = (records: readonly object[]) =>
  Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));

/** The writer's hold on its log, through which the store learns of changes. */
export interface Tenancy {
  /** The log's file has just been made. */
  created(): void;
  release(): void;
}

/** Takes the log's lock, or throws. */
type Lock = () => Tenancy;

export class JsonlWriter implements LogWriter {
  readonly header: SessionHeader;
  readonly #path: string;
  readonly #lock: Lock;
  #fd?: number;
  #size = 0;
  #syncedSize = 0;
  #syncing = Promise.resolve();
  #tenancy?: Tenancy;

  /** The file is made by the first `append`. */
  constructor(path: string, header: SessionHeader, lock: Lock) {
    this.#path = path;
    this.#lock = lock;
    this.header = header;
  }

  static open(path: string, id: string, lock: Lock): JsonlWriter {
    const writer = new JsonlWriter(path, openReader(path, id).header, lock);
    writer.#tenancy = lock();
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
    this.#tenancy?.release();
    await Promise.allSettled([this.#syncing]);
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = this.#tenancy = undefined;
  }

  /** The file appears with its first records in it, so no crash leaves a log without a header. */
  #create(bytes: Buffer): void {
    const draft = `${this.#path}.new`;
    mkdirSync(dirname(draft), { recursive: true, mode: 0o700 });
    this.#tenancy ??= this.#lock();
    try {
      writeFileSync(draft, bytes, { mode: 0o600 });
      renameSync(draft, this.#path);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
    this.#fd = openSync(this.#path, 'a');
    this.#size = bytes.length;
    this.#tenancy.created();
  }

  /** Makes sure that the next record starts on a line of its own. */
  #reopen(): void {
    // It is not made anew if it was deleted just before the lock was taken.
    const fd = (this.#fd = openSync(this.#path, constants.O_RDWR | constants.O_APPEND));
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
