// Finds the protected paths that some sandbox had no mount for, because they came after it had started.
import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import * as v from 'valibot';
import type { ProtectedPath } from '../../../contracts/sandbox.ts';

export const Sighting = v.object({
  /** How many sandboxes and tool calls had started when it was first seen as it is now. */
  after: v.number(),
  present: v.boolean(),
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
    return paths.flatMap((entry) => {
      if (entry.kind === 'inert') return [];
      const { stats, link } = look(entry.path);
      let sighting = this.sightings.get(entry.path);
      if (sighting?.present !== (stats !== undefined) || sighting.link !== link) {
        const formerLink = sighting?.formerLink ?? sighting?.link;
        sighting = { after: this.started, present: stats !== undefined, link, formerLink };
        this.sightings.set(entry.path, sighting);
      }
      return stats && (link === undefined || link !== sighting.formerLink)
        ? { ...entry, ...sighting, stats }
        : [];
    });
  }
}
