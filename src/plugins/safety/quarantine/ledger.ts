// Finds the protected paths that some sandbox had no mount for, because they came after it had started.
import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import * as v from 'valibot';
import type { ProtectedPath } from '../../../contracts/sandbox.ts';
import { orNothing } from '../../../util/errors.ts';

export const Sighting = v.object({
  /** How many sandboxes and tool calls had started when it was first seen as it is now. */
  after: v.number(),
  /** Tells it from what later takes its place, which no older sandbox has a mount for. Absent with the path. */
  identity: v.optional(v.string()),
  /** Whether the path was empty at first, so that what is there is no new version of something older. */
  isNew: v.boolean(),
  link: v.optional(v.string()),
  /** What it was a link to before. No mount holds a link in place. */
  formerLink: v.optional(v.string()),
});
export type Sighting = v.InferOutput<typeof Sighting>;

export interface Sighted extends ProtectedPath, Sighting {
  stats: Stats;
}

export class Ledger {
  readonly sightings: Map<string, Sighting>;
  /** How many have started. */
  started: number;

  constructor(sightings: Iterable<[string, Sighting]> = [], started = 0) {
    this.sightings = new Map(sightings);
    this.started = started;
  }

  /** Gives those of `paths` that exist. */
  update(paths: readonly ProtectedPath[]): Sighted[] {
    const watched = paths.filter(({ kind }) => kind !== 'inert');
    // A repository that has been out of sight, as under a renamed folder, was not protected there.
    if (this.sightings.size > watched.length) {
      const listed = new Set(watched.map(({ path }) => path));
      for (const path of this.sightings.keys()) if (!listed.has(path)) this.sightings.delete(path);
    }
    const found = [];
    for (const entry of watched) {
      const stats = orNothing(() => lstatSync(entry.path, { throwIfNoEntry: false }));
      const sighting = this.#sight(entry.path, stats);
      const isPutBack = sighting.link !== undefined && sighting.link === sighting.formerLink;
      if (stats && !isPutBack) found.push({ ...entry, ...sighting, stats });
    }
    return found;
  }

  #sight(path: string, stats?: Stats): Sighting {
    const last = this.sightings.get(path);
    const identity = stats && `${stats.ino} ${stats.birthtimeMs}`;
    const link = stats?.isSymbolicLink() ? orNothing(() => readlinkSync(path)) : undefined;
    if (last && last.identity === identity && last.link === link) return last;
    const isReplaced = stats && last?.identity !== undefined && last.after < this.started;
    const isNew = last ? last.isNew && !isReplaced : !stats;
    const sighting = {
      after: this.started,
      identity,
      isNew,
      link,
      formerLink: last?.formerLink ?? last?.link,
    };
    this.sightings.set(path, sighting);
    return sighting;
  }
}
