// Tells at once when something happens at one of a few paths, which need not exist.
import { existsSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';

/** A file is made empty and then filled, and a burst of changes needs only one look. */
const SETTLE_MS = 10;

export class PathWatcher {
  readonly #onChange: () => void;
  readonly #folders = new Map<string, { watcher: FSWatcher; names: Set<string> }>();
  #timer?: NodeJS.Timeout;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** With `*` as its name, a path stands for all in its folder. */
  add(path: string): void {
    const folder = dirname(path);
    if (!existsSync(folder)) this.add(folder);
    else (this.#folders.get(folder) ?? this.#watch(folder))?.names.add(basename(path));
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const { watcher } of this.#folders.values()) watcher.close();
    this.#folders.clear();
  }

  #watch(folder: string) {
    const names = new Set<string>();
    const forget = () => {
      this.#folders.get(folder)?.watcher.close();
      this.#folders.delete(folder);
    };
    const hear = (_event: string, name: string | null) => {
      // A folder that is removed reports its own name.
      if (name === basename(folder)) forget();
      else if (!names.has('*') && !names.has(name ?? '')) return;
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        this.#onChange();
      }, SETTLE_MS).unref();
    };
    try {
      this.#folders.set(folder, {
        names,
        watcher: watch(folder, { persistent: false }, hear).on('error', forget),
      });
    } catch {
      // The system has run out of watches. The checks that follow each command remain.
    }
    return this.#folders.get(folder);
  }
}
