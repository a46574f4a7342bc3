// Finds sessions by their titles, messages and changed paths. Results are plain data, and their text is untrusted.
import type { Highlighted } from './picker.ts';
import type { SessionSummary } from './session-store.ts';

export type { Highlighted };

/** All that a picker shows of a session. */
export interface SessionHit extends Omit<SessionSummary, 'title'> {
  title: Highlighted;
  branch?: string;
  turns: number;
  fileCount: number;
  /** Some of the changed paths, those that match first. */
  files: readonly Highlighted[];
  /** The start of the first thing that the user said, and of the last thing that anybody said. */
  first: Highlighted;
  last: Highlighted;
  /** The words around a match, wherever that is. Absent if only the title matches. */
  excerpt?: Highlighted;
}

export interface SearchOptions {
  /** Every workspace, instead of this one. */
  all?: boolean;
  /** 50 by default. */
  limit?: number;
  offset?: number;
  signal?: AbortSignal;
  /** Called while the index takes in more than a moment's worth of sessions. */
  onProgress?: (done: number, total: number) => void;
}

export interface SearchResults {
  /** Those with a match in the title come first, and then the newest. */
  hits: SessionHit[];
  /** How many sessions match, whatever the limit. */
  total: number;
  /** A message for each log that could be searched only in part, or not at all. */
  problems: string[];
}

export interface SessionSearch {
  /**
   * A session matches if it has every word of `query`, or a word that starts so. No character is an operator, and
   * an empty query matches all. Throws `NO_SQLITE` without better-sqlite3, where `sessionStore.list` still works.
   */
  search(query: string, options?: SearchOptions): Promise<SearchResults>;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    sessionSearch: SessionSearch;
  }
}
