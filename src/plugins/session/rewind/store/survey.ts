// Finds what is new since the last snapshot, and sorts all that differs. Git would read every folder for this,
// stop at a nested repository, and say nothing of what it ignores.
import { accessSync, constants, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { DshError } from '../../../../util/errors.ts';
import type { Config } from '../config.ts';
import { emptyFolder, MEBIBYTE, withoutCopy, type Entry } from './entry.ts';
import { isDenied, type Files } from './files.ts';
import { IgnoreRules, type Repository } from './ignore-rules.ts';
import { childOf, isGitData, parentOf } from './names.ts';
import type { Objects } from './objects.ts';
import type { Snapshot } from './snapshot.ts';
import { treeReader } from './trees.ts';

/** How many paths are looked at before the interface gets a turn. */
const BATCH = 300;
/** Git, and some file systems, see only whole seconds. A second change within one may not show. */
const RECENT_MS = 1100;

const stampOf = ({ ctimeMs, mtimeMs }: Stats) => ctimeMs + mtimeMs;

export interface SurveyPlace {
  workspace: string;
  /** dsh's own folder, which may lie in the workspace. */
  home: string;
  files: Files;
  objects: Objects;
  config: Config;
  /** Patterns that apply in every folder. */
  ignored: readonly string[];
  signal: AbortSignal;
  /** The files that a repository tracks although its rules ignore them, and their folders. All are absolute. */
  trackedAnyway(repository: Repository): Promise<ReadonlySet<string>>;
}

export class Survey {
  /** With their modes. */
  readonly toStore = new Map<string, number>();
  readonly toDrop: string[] = [];
  /** What a git tree cannot hold: empty folders, and all that has no copy. */
  readonly extras = new Map<string, Entry>();
  readonly folders: Snapshot['folders'] = new Map();
  readonly recent: string[] = [];

  readonly #place: SurveyPlace;
  readonly #lastExtras: ReadonlyMap<string, Entry>;
  readonly #rules: IgnoreRules;
  readonly #settledBefore = Date.now() - RECENT_MS;
  #looks = 0;
  #bytes = 0;

  constructor(place: SurveyPlace, lastExtras: ReadonlyMap<string, Entry>) {
    this.#place = place;
    this.#lastExtras = lastExtras;
    this.#rules = new IgnoreRules(place.workspace, place.ignored);
  }

  /** Only a folder whose own times have changed can have a new name in it. */
  async findNew(last: Snapshot): Promise<void> {
    const { files, objects } = this.#place;
    const filesIn = treeReader(objects, last.tree);
    const candidates = new Set(last.extras.keys());
    // Parents come first, so nothing is reached through a link that has taken a folder's place.
    for (const [folder, stamp] of new Map([['', 0], ...last.folders])) {
      await this.#pace();
      const stats = !folder || this.folders.has(parentOf(folder)) ? files.stat(folder) : undefined;
      if (!stats?.isDirectory()) continue;
      if (stampOf(stats) === stamp) this.folders.set(folder, stamp);
      else {
        const stored = filesIn(folder);
        for (const name of this.#list(folder, stats))
          if (!stored.has(name)) candidates.add(childOf(folder, name));
      }
    }
    const isNew = (path: string) => this.folders.has(parentOf(path)) && !this.folders.has(path);
    for (const path of [...candidates].filter(isNew)) await this.visit(path);
  }

  /** For a path that the last snapshot holds. It stays covered even if it is ignored by now. */
  async revisit(path: string, isGone: boolean): Promise<void> {
    const { files } = this.#place;
    await this.#pace();
    const stats = isGone && files.obstacleTo(path) !== undefined ? undefined : files.stat(path);
    if (stats?.isDirectory()) await this.visit(path);
    else if (stats) this.#sortFile(path, stats);
    if (!this.toStore.has(path)) this.toDrop.push(path);
  }

  /** For a path that is new, and all below it. */
  async visit(path: string): Promise<void> {
    const { files, workspace, home } = this.#place;
    await this.#pace();
    const absolute = join(workspace, path);
    const stats = isGitData(path) || absolute === home ? undefined : files.stat(path);
    if (!stats) return;
    if (path && (await this.#isIgnored(path, absolute, stats)))
      this.extras.set(path, withoutCopy(stats, 'ignored'));
    else if (!stats.isDirectory()) this.#sortFile(path, stats);
    else for (const name of this.#list(path, stats)) await this.visit(childOf(path, name));
  }

  #list(folder: string, stats: Stats): string[] {
    if (!this.#isReadable(folder, stats)) return [];
    const names = this.#place.files.names(folder);
    if (folder && names.length === 0) this.extras.set(folder, emptyFolder(stats));
    else this.folders.set(folder, stats.ctimeMs < this.#settledBefore ? stampOf(stats) : 0);
    return names;
  }

  async #isIgnored(path: string, absolute: string, stats: Stats): Promise<boolean> {
    if (!this.#rules.ignores(absolute, stats.isDirectory())) return false;
    const repository = this.#rules.repositoryOf(absolute);
    if (!repository || this.#lastExtras.get(path)?.unsaved === 'ignored') return true;
    return !(await this.#place.trackedAnyway(repository)).has(absolute);
  }

  #sortFile(path: string, stats: Stats): void {
    const { files, config } = this.#place;
    if (!stats.isFile() && !stats.isSymbolicLink()) return;
    if (stats.size > files.maxBytes) this.extras.set(path, withoutCopy(stats, 'large'));
    else if (stats.isSymbolicLink() || this.#isReadable(path, stats)) {
      this.toStore.set(path, stats.mode);
      if (stats.ctimeMs >= this.#settledBefore) this.recent.push(path);
      this.#bytes += stats.size;
    }
    if (this.#bytes > config.maxMebibytes * MEBIBYTE)
      throw new DshError('TOO_LARGE', `this folder holds more than ${config.maxMebibytes} MiB`);
    if (this.toStore.size > config.maxFiles)
      throw new DshError('TOO_LARGE', `this folder holds more than ${config.maxFiles} files`);
  }

  #isReadable(path: string, stats: Stats): boolean {
    try {
      accessSync(this.#place.files.locate(path), constants.R_OK);
      return true;
    } catch (error) {
      if (isDenied(error)) this.extras.set(path, withoutCopy(stats, 'unreadable'));
      return false;
    }
  }

  async #pace(): Promise<void> {
    if (++this.#looks % BATCH === 0) await yieldToEvents(undefined, { signal: this.#place.signal });
  }
}
