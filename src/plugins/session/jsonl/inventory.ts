// Keeps the catalog true to the disk at little cost. A writer notes its log when it closes, a lock points to a log
// that is open or crashed, and a folder's time tells that files came or went, by whatever hand.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists } from '../../../util/errors.ts';
import { Catalog, type Entry } from './catalog.ts';
import { canBeId, type Layout, type LogPlace } from './layout.ts';
import { StampFile, stampOf } from './stamps.ts';
import { titleOf } from './title.ts';

/** In a changed folder of this few logs, those that are known are looked at again too. */
const FEW_LOGS = 500;

const newestFirst = <T extends { updatedAt: number }>(entries: T[]): T[] =>
  entries.sort((a, b) => b.updatedAt - a.updatedAt);

export class Inventory {
  readonly catalog: Catalog;
  readonly #layout: Layout;
  readonly #stampFile: StampFile;

  constructor(layout: Layout, home: string) {
    const cache = join(home, 'cache', 'sessions');
    this.catalog = new Catalog(join(cache, 'catalog.tsv'));
    this.#stampFile = new StampFile(join(cache, 'folders.json'));
    this.#layout = layout;
  }

  /** A log as it is now, of which the catalog takes note. For a new one, the catalog is not searched in vain. */
  look(place: LogPlace, isNew = false): Entry | undefined {
    this.catalog.load();
    const known = isNew ? undefined : this.catalog.last(place.folder, place.id);
    const entry = this.#describe(place, known);
    if (entry && entry !== known) this.catalog.add([entry]);
    return entry;
  }

  newest(folder: string): Entry | undefined {
    this.#lookAtLocked(folder);
    const last = this.catalog.last(folder);
    const entry = last && this.look(last);
    // A file that came after this log's last write may be a newer log.
    return entry && entry.updatedAt >= Math.round(this.timeOf(folder)) ? entry : this.list(folder)[0];
  }

  /** The logs of one folder, or of all, newest first. */
  list(folder?: string): Entry[] {
    this.refresh(folder);
    return newestFirst(folder === undefined ? this.entries() : this.#entriesOf(folder));
  }

  entries(): Entry[] {
    return [...this.catalog.folders().keys()].flatMap((folder) => this.#entriesOf(folder));
  }

  forget({ folder, id }: LogPlace): void {
    this.catalog.load();
    this.catalog.replace(this.entries().filter((entry) => entry.id !== id || entry.folder !== folder));
  }

  timeOf(folder: string): number {
    return statSync(this.#layout.pathOfFolder(folder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  /** Says that a folder's time changed only by the making of a log that the catalog has, which spares a scan. */
  accountFor(folder: string, before: number, after: number): void {
    this.#stampFile.advance(folder, before, after);
  }

  refresh(only?: string): void {
    this.#lookAtLocked(only);
    const stamps = this.#stampFile.read(this.catalog);
    const folders =
      only === undefined ? new Set([...this.#layout.folders(), ...Object.keys(stamps)]) : [only];
    const [changed, gone] = [[] as Entry[], new Set<Entry>()];
    let hasScanned = false;
    for (const folder of folders) {
      const time = this.timeOf(folder);
      if (time === stamps[folder]) continue;
      const stamp = stampOf(time);
      this.#scan(folder, stamps[folder] == null, changed, gone);
      stamps[folder] = stamp;
      hasScanned = true;
    }
    this.catalog.add(changed);
    // A replacement may lose what another process appends meanwhile. It voids the stamps, so that is found again.
    if (gone.size > 0) this.catalog.replace(this.entries().filter((entry) => !gone.has(entry)));
    else if (hasScanned) this.#stampFile.write(this.catalog.cursor(), stamps);
  }

  #entriesOf(folder: string): Entry[] {
    return [...(this.catalog.folders().get(folder)?.values() ?? [])];
  }

  #lookAtLocked(only?: string): void {
    this.catalog.load();
    for (const lock of this.#layout.locked()) {
      if (only !== undefined && only !== lock.folder) continue;
      lock.clearIfAbandoned();
      this.look(lock);
    }
  }

  #scan(folder: string, isUnchecked: boolean, changed: Entry[], gone: Set<Entry>): void {
    const known = this.catalog.folders().get(folder) ?? new Map<string, Entry>();
    const ids = this.#layout.idsIn(folder);
    const checksAll = isUnchecked || ids.length <= FEW_LOGS;
    const doubtful = checksAll ? ids : ids.filter((id) => !known.has(id));
    let found = ids.length - doubtful.length;
    for (const id of doubtful.filter(canBeId)) {
      const before = known.get(id);
      const entry = this.#describe({ folder, id }, before);
      if (entry && entry !== before) changed.push(entry);
      if (before && !entry) gone.add(before);
      if (before) found++;
    }
    if (found === known.size) return;
    const present = new Set(ids);
    for (const entry of known.values()) if (!present.has(entry.id)) gone.add(entry);
  }

  /** Gives `known` itself if that is still true. */
  #describe({ folder, id }: LogPlace, known?: Entry): Entry | undefined {
    const path = this.#layout.pathOf({ folder, id });
    const stats = ifExists(() => statSync(path));
    if (!stats?.isFile() || stats.size === 0) return undefined;
    const [size, updatedAt] = [stats.size, Math.round(stats.mtimeMs)];
    if (known?.size === size && known.updatedAt === updatedAt) return known;
    return { folder, id, updatedAt, size, title: titleOf(path, size, known) };
  }
}
