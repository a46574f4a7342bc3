import { existsSync, mkdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import {
  checkedTitle,
  type Bookmark,
  type LogReader,
  type LogWriter,
  type SessionChanges,
  type SessionStore,
  type SessionSummary,
  type StoredSession,
} from '../../../contracts/session-store.ts';
import { ancestorsOf, rootIdOf, type LogEvent, type SessionHeader } from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';
import { savedOutputFolder } from '../../../shared/spill.ts';
import { realFolder } from '../../../util/real-path.ts';
import { Inventory } from './inventory.ts';
import { canBeId, Layout, type LogPlace } from './layout.ts';
import { openReader, readEvents } from './reader.ts';
import { noSession, resolveName } from './resolve.ts';
import { dropOutput } from './saved-output.ts';
import { JsonlWriter, type Tenancy } from './writer.ts';

const remedyToResume = (id: string) => `Close it there, or continue a copy with "dsh resume ${id} --fork".`;

const isChild = (id: string) => rootIdOf(id) !== id;

/** Only the process that holds a session runs its subagents. */
const underRootsLock = (): Tenancy => ({ created: () => undefined, release: () => undefined });

export class JsonlStore implements SessionStore {
  readonly #ctx: Context;
  readonly #here: string;
  readonly #layout: Layout;
  readonly #inventory: Inventory;

  constructor(ctx: Context) {
    this.#ctx = ctx;
    this.#here = basename(ctx.host.workspaceData);
    this.#layout = new Layout(ctx.host);
    this.#inventory = new Inventory(this.#layout, ctx.host.home);
  }

  create(header: SessionHeader): LogWriter {
    if (isChild(header.id)) return new JsonlWriter(this.#pathOf(header.id), header, underRootsLock);
    const place = { folder: this.#here, id: header.id };
    return new JsonlWriter(this.#layout.pathOf(place), header, () =>
      this.#lockToWrite(place, remedyToResume(place.id)),
    );
  }

  open(id: string): LogWriter {
    if (isChild(id)) return JsonlWriter.open(this.#pathOf(id), id, underRootsLock);
    const found = this.#find(id);
    const workspace = () => realFolder(this.summarize(id).cwd) ?? this.#ctx.host.workspace;
    const hasMovedHere = found.folder !== this.#here && workspace() === this.#ctx.host.workspace;
    const place = hasMovedHere ? this.#moveHere(found) : found;
    return JsonlWriter.open(this.#layout.pathOf(place), id, () =>
      this.#lockToWrite(place, remedyToResume(id)),
    );
  }

  inspect(id: string): LogReader {
    return openReader(this.#pathOf(id), id);
  }

  follow(id: string, bookmark: Bookmark): Iterable<LogEvent> {
    return readEvents(this.#pathOf(id), id, bookmark);
  }

  newest(): StoredSession | undefined {
    return existsSync(this.#ctx.host.workspaceData) ? this.#inventory.newest(this.#here) : undefined;
  }

  list({ all = false } = {}): StoredSession[] {
    return this.#inventory.list(all ? undefined : this.#here);
  }

  openedAt(id: string): number | undefined {
    return this.#layout
      .locked()
      .find((lock) => lock.id === id && !lock.clearIfAbandoned())
      ?.takenAt();
  }

  descendants(id: string): string[] {
    return this.#layout.childIds(this.#find(id));
  }

  changes(cursor = ''): SessionChanges {
    const { catalog } = this.#inventory;
    this.#inventory.refresh();
    const added = catalog.since(cursor);
    const sessions = new Map((added ?? this.#inventory.entries()).map((entry) => [entry.id, entry]));
    return { sessions: [...sessions.values()], isComplete: !added, cursor: catalog.cursor() };
  }

  summarize(id: string): SessionSummary {
    if (isChild(id))
      return { ...this.summarize(rootIdOf(id)), id, createdAt: this.inspect(id).header.createdAt };
    const place = this.#find(id);
    const { createdAt, cwd } = openReader(this.#layout.pathOf(place), id).header;
    const entry = this.#inventory.look(place);
    if (!entry) throw noSession(id);
    const { title, updatedAt, size } = entry;
    return { id, title, cwd: this.#layout.workspaceOf(place.folder, cwd), createdAt, updatedAt, size };
  }

  resolve(name: string, { wholeTitle = false } = {}): string {
    if (this.#exists({ folder: this.#here, id: name })) return name;
    if (isChild(name) && existsSync(this.#pathOf(name))) return name;
    return resolveName(name, this.#inventory.list(), this.#here, wholeTitle).id;
  }

  async rename(id: string, typed: string): Promise<void> {
    const title = checkedTitle(typed);
    const place = this.#find(id);
    const path = this.#layout.pathOf(place);
    const { atime, mtime } = statSync(path);
    const writer = JsonlWriter.open(path, id, () => this.#lockToWrite(place, 'Use /rename there.'));
    try {
      let seq = 0;
      for (const event of writer.read()) seq = event.seq + 1;
      writer.append([{ type: 'session/title', seq, time: Date.now(), data: { title }, ignorable: true }]);
      await writer.sync();
      utimesSync(path, atime, mtime);
    } finally {
      await writer.close();
    }
  }

  async delete(id: string): Promise<void> {
    const place = this.#find(id);
    const path = this.#layout.pathOf(place);
    const workspaceData = dirname(path);
    // Throws for a file that is not ours.
    const { header } = openReader(path, id);
    const others = this.#inventory.list().flatMap((other) => (other.id === id ? [] : this.#lineageOf(other)));
    const forksOf = (ancestor: string) => others.filter(({ ancestors }) => ancestors.includes(ancestor));
    const deleted = [
      id,
      ...ancestorsOf(header).filter((ancestor) => !others.some(({ id }) => id === ancestor)),
    ];
    const release = this.#layout.lock(place, 'Close it there first.');
    try {
      await this.#ctx.parallel('session/deleting', { id, workspaceData });
      for (const gone of deleted) {
        const logs = forksOf(gone).map(({ path }) => path);
        for (const folder of this.#layout.folders())
          dropOutput(this.#layout.pathOfFolder(folder), gone, logs);
      }
      rmSync(this.#layout.childrenFolder(place), { recursive: true, force: true });
      rmSync(path);
      this.#inventory.forget(place);
    } finally {
      release();
    }
    await this.#ctx.parallel('session/deleted', {
      id,
      workspaceData,
      forks: forksOf(id).map(({ id }) => id),
    });
  }

  #lineageOf(place: LogPlace): { id: string; path: string; ancestors: string[] } {
    const [id, path] = [place.id, this.#layout.pathOf(place)];
    try {
      return { id, path, ancestors: ancestorsOf(openReader(path, id).header) };
    } catch {
      return { id, path, ancestors: [] }; // Without a header, it cannot be resumed.
    }
  }

  #pathOf(id: string): string {
    if (!isChild(id)) return this.#layout.pathOf(this.#find(id));
    // A command can start a subagent before its session has a file.
    const root = rootIdOf(id);
    return this.#layout.pathOfChild(this.#lookFor(root) ?? { folder: this.#here, id: root }, id);
  }

  #exists(place: LogPlace): boolean {
    return canBeId(place.id) && existsSync(this.#layout.pathOf(place));
  }

  #find(id: string): LogPlace {
    const found = this.#lookFor(id);
    if (!found) throw noSession(id);
    return found;
  }

  #lookFor(id: string): LogPlace | undefined {
    const local = { folder: this.#here, id };
    if (this.#exists(local)) return local;
    const known = this.#inventory.catalog.withId(id);
    if (known && this.#exists(known)) return known;
    return this.#inventory.list().find((entry) => entry.id === id);
  }

  #lockToWrite(place: LogPlace, remedy: string): Tenancy {
    const inventory = this.#inventory;
    const unlock = this.#layout.lock(place, remedy);
    const before = inventory.timeOf(place.folder);
    let after: number | undefined;
    return {
      created: () => (after = inventory.timeOf(place.folder)),
      release() {
        try {
          inventory.look(place, after !== undefined);
          if (after !== undefined) inventory.accountFor(place.folder, before, after);
        } finally {
          unlock();
        }
      },
    };
  }

  #moveHere(from: LogPlace): LogPlace {
    const { id } = from;
    const to = { folder: this.#here, id };
    const path = this.#layout.pathOf(from);
    const belongings = [
      [savedOutputFolder({ workspaceData: dirname(path) }, id), savedOutputFolder(this.#ctx.host, id)],
      [this.#layout.childrenFolder(from), this.#layout.childrenFolder(to)],
    ] as const;
    const release = this.#layout.lock(from, remedyToResume(id));
    try {
      this.#layout.nameThisWorkspace();
      for (const [old, moved] of belongings) {
        if (!existsSync(old) || existsSync(moved)) continue;
        mkdirSync(dirname(moved), { recursive: true, mode: 0o700 });
        renameSync(old, moved);
      }
      renameSync(path, this.#layout.pathOf(to));
      // Even if nothing more is said, it is now the newest here, and indexes must see that it changed.
      utimesSync(this.#layout.pathOf(to), new Date(), new Date());
      this.#inventory.forget(from);
    } finally {
      release();
    }
    return to;
  }
}
