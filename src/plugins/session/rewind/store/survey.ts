// Sorts the paths that differ from the last snapshot. Git would stop at a nested repository and say nothing of
// what it ignores, so new folders are walked here.
import { accessSync, constants, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { DshError } from '../../../../util/errors.ts';
import type { Config } from '../config.ts';
import { emptyFolder, MEBIBYTE, withoutCopy, type Entry } from './entry.ts';
import { isDenied, type Files } from './files.ts';
import { IgnoreRules, type Repository } from './ignore-rules.ts';
import { childOf, isGitData, parentOf } from './names.ts';

/** How many paths are looked at before the interface gets a turn. */
const BATCH = 300;

export interface SurveyPlace {
  workspace: string;
  /** dsh's own folder, which may lie in the workspace. */
  home: string;
  files: Files;
  config: Config;
  signal: AbortSignal;
  /** The files that a repository tracks although its rules ignore them, and their folders. All are absolute. */
  trackedAnyway(repository: Repository): Promise<ReadonlySet<string>>;
}

export class Survey {
  readonly toStore = new Map<string, Pick<Stats, 'mode' | 'ctimeMs'>>();
  readonly toDrop: string[] = [];
  /** What a git tree cannot hold: empty folders, and all that has no copy. */
  readonly extras = new Map<string, Entry>();

  readonly #place: SurveyPlace;
  readonly #lastExtras: ReadonlyMap<string, Entry>;
  readonly #rules: IgnoreRules;
  readonly #checkedFolders = new Set<string>();
  #looks = 0;
  #bytes = 0;

  constructor(place: SurveyPlace, lastExtras: ReadonlyMap<string, Entry>) {
    this.#place = place;
    this.#lastExtras = lastExtras;
    this.#rules = new IgnoreRules(place.workspace, place.config.ignore);
  }

  /** For a path that the last snapshot holds. It stays covered even if it is ignored by now. */
  async revisit(path: string, isGone: boolean): Promise<void> {
    const { files } = this.#place;
    await this.#pace();
    const stats = isGone && files.obstacleTo(path) !== undefined ? undefined : files.stat(path);
    if (stats?.isDirectory()) await this.visit(path);
    else if (stats) this.#sortFile(path, stats);
    else this.#noteIfEmptied(parentOf(path));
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
    else if (stats.isDirectory()) await this.#walk(path, stats);
    else this.#sortFile(path, stats);
  }

  async #walk(folder: string, stats: Stats): Promise<void> {
    if (!this.#isReadable(folder, stats)) return;
    const names = this.#place.files.names(folder);
    if (folder && names.length === 0) this.extras.set(folder, emptyFolder(stats));
    for (const name of names) await this.visit(childOf(folder, name));
  }

  #noteIfEmptied(folder: string): void {
    const { files } = this.#place;
    if (!folder || this.#checkedFolders.has(folder)) return;
    this.#checkedFolders.add(folder);
    const stats = files.obstacleTo(folder) === undefined ? files.stat(folder) : undefined;
    if (!stats) this.#noteIfEmptied(parentOf(folder));
    else if (stats.isDirectory() && this.#isReadable(folder, stats) && files.names(folder).length === 0)
      this.extras.set(folder, emptyFolder(stats));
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
      this.toStore.set(path, { mode: stats.mode, ctimeMs: stats.ctimeMs });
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
