// What the user has entered in this project. Each entry is a file, so that runs side by side need no lock.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../../kernel/index.ts';
import type { HistoryStore } from '../../../ui/input/history.ts';
import type { Pieces } from '../../../ui/input/pastes.ts';
import { messageOf } from '../../../util/errors.ts';
import { namesIn } from '../../../util/files.ts';

/** The large ones have a limit of their own, so that a few pastes cannot crowd out the rest. */
const MOST = { entries: 500, largeEntries: 10, length: 2_000_000 };
const LARGE_ABOVE = 10_000;

const isPieces = (value: unknown): value is Pieces =>
  Array.isArray(value) && value.every((piece) => typeof piece === 'string');

export class InputHistory implements HistoryStore {
  readonly #ctx: Context;
  readonly #folder: string;
  readonly #warn: (text: string) => void;
  readonly #session?: () => string | undefined;
  #last = { json: '', time: 0 };
  #hasWarned = false;

  constructor(ctx: Context, warn: (text: string) => void, session?: () => string | undefined) {
    this.#session = session;
    this.#ctx = ctx;
    this.#folder = join(ctx.host.workspaceData, 'input');
    this.#warn = warn;
  }

  read(): Pieces[] {
    return (this.#attempt(() => this.#names()) ?? []).flatMap((name) => {
      try {
        const entry: unknown = JSON.parse(readFileSync(join(this.#folder, name), 'utf8'));
        return isPieces(entry) ? [entry] : [];
      } catch {
        // Another run is writing or removing it.
        return [];
      }
    });
  }

  add(entry: Pieces): void {
    const json = JSON.stringify(this.#ctx.get('credentials')?.redact(entry) ?? entry);
    if (json === this.#last.json || json.length > MOST.length) return;
    const time = Math.max(Date.now(), this.#last.time + 1);
    this.#last = { json, time };
    this.#attempt(() => {
      // By this name, the plugin `forget-input` finds the entries of a session that is deleted.
      const session = this.#session?.();
      const name = `${time}-${process.pid}${session ? `@${session}` : ''}${json.length > LARGE_ABOVE ? '.large' : ''}.json`;
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.#folder, name), json, { mode: 0o600 });
      const names = this.#names();
      const large = names.filter((each) => each.includes('.large'));
      for (const old of [...names.slice(0, -MOST.entries), ...large.slice(0, -MOST.largeEntries)])
        rmSync(join(this.#folder, old), { force: true });
    });
  }

  #names(): string[] {
    return namesIn(this.#folder).sort();
  }

  #attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!this.#hasWarned) this.#warn(`Cannot keep your input for later runs: ${messageOf(error)}`);
      this.#hasWarned = true;
      return undefined;
    }
  }
}
