// Finds the protected paths that some sandbox had no mount for, because they came after it had started.
import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import * as v from 'valibot';
import type { ProtectedPath } from '../../../contracts/sandbox.ts';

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

function look(path: string): { stats?: Stats; link?: string } {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return { stats, link: stats?.isSymbolicLink() ? readlinkSync(path) : undefined };
  } catch {
    return {};
  }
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
    return watched.flatMap((entry) => {
      const { stats, link } = look(entry.path);
      let sighting = this.sightings.get(entry.path);
      const identity = stats && `${stats.ino} ${stats.birthtimeMs}`;
      if (!sighting || sighting.identity !== identity || sighting.link !== link) {
        const formerLink = sighting?.formerLink ?? sighting?.link;
        const isReplaced = stats && sighting?.identity !== undefined && sighting.after < this.started;
        const isNew = sighting ? sighting.isNew && !isReplaced : !stats;
        sighting = { after: this.started, identity, isNew, link, formerLink };
        this.sightings.set(entry.path, sighting);
      }
      return stats && (link === undefined || link !== sighting.formerLink)
        ? { ...entry, ...sighting, stats }
        : [];
    });
  }
}
