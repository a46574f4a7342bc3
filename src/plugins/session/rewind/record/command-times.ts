// When the foreground commands of a stretch ran. The times are in a file that is kept current while a command
// runs, since after a kill nothing else could tell the command's changes from the user's later ones.
import { closeSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists, orNothing } from '../../../../util/errors.ts';

const BEAT_MS = 40;
const SPAN_BYTES = 16;

export type Span = readonly [from: number, to: number];

const fileOf = (store: string, stretchId: string) => join(store, 'running', stretchId);

export type CommandTimes = ReturnType<typeof commandTimes>;

export function commandTimes(store: string, stretchId: string) {
  const descriptor = openSync(fileOf(store, stretchId), 'w');
  let count = 0;
  let isOpen = true;
  return {
    async during<T>(command: () => Promise<T>): Promise<T> {
      const position = count++ * SPAN_BYTES;
      const from = Date.now();
      // A full disk must not stop the command that frees it. Its changes are then in doubt.
      const lastUntil = (to: number) =>
        isOpen && orNothing(() => writeSync(descriptor, Float64Array.of(from, to), 0, SPAN_BYTES, position));
      const beat = () => lastUntil(Date.now() + 1.5 * BEAT_MS);
      beat();
      const timer = setInterval(beat, BEAT_MS).unref();
      try {
        return await command();
      } finally {
        clearInterval(timer);
        lastUntil(Date.now() + 1);
      }
    },
    close(): void {
      isOpen = false;
      closeSync(descriptor);
    },
  };
}

export function readSpans(store: string, stretchId: string): Span[] {
  const bytes = ifExists(() => readFileSync(fileOf(store, stretchId))) ?? Buffer.alloc(0);
  const times = new Float64Array(Uint8Array.from(bytes).buffer, 0, Math.floor(bytes.length / SPAN_BYTES) * 2);
  return Array.from({ length: times.length / 2 }, (_, at) => [times[2 * at] ?? 0, times[2 * at + 1] ?? 0]);
}

export const forgetSpans = (store: string, stretchId: string): void =>
  rmSync(fileOf(store, stretchId), { force: true });
