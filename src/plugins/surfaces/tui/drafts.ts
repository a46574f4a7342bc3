// What the user typed and did not send. Each draft is a file, so that runs in one project cannot overwrite each other's.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { ifExists, messageOf } from '../../../util/errors.ts';
import { namesIn } from '../../../util/files.ts';

const MOST_KEPT = 20;

export class Drafts {
  readonly #folder: string;
  readonly #warn: (text: string) => void;
  #offered: string[] = [];

  constructor({ workspaceData }: Host, warn: (text: string) => void) {
    this.#folder = join(workspaceData, 'drafts');
    this.#warn = warn;
  }

  /** Oldest first. The files stay until `replace`, in case this run is killed. */
  read(): string[] {
    try {
      const names = namesIn(this.#folder).filter((name) => name.endsWith('.txt'));
      const paths = names.sort().map((name) => join(this.#folder, name));
      const texts = paths.flatMap((path) => ifExists(() => readFileSync(path, 'utf8')) ?? []);
      this.#offered = paths;
      return [...new Set(texts)];
    } catch (error) {
      this.#warn(`Cannot read the unsent drafts in ${this.#folder}: ${messageOf(error)}`);
      return [];
    }
  }

  /** Keeps `texts` in place of those that were read. */
  replace(texts: readonly string[]): void {
    try {
      for (const [index, text] of texts.slice(-MOST_KEPT).entries()) {
        const name = `${Date.now()}-${process.pid}-${String(index).padStart(2, '0')}.txt`;
        writePrivateFile(join(this.#folder, name), text);
      }
      for (const path of this.#offered) rmSync(path, { force: true });
    } catch (error) {
      this.#warn([`Cannot keep the unsent draft: ${messageOf(error)}`, ...texts].join('\n'));
    }
  }
}
