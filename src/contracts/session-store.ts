// Where logs are kept. The store knows records, their order and each log's title, and nothing else of their meaning.
import type { Awaitable } from '../kernel/index.ts';
import { UsageError } from '../util/errors.ts';
import { stripControls } from '../util/text.ts';
import type { LogEvent, SessionHeader } from './session.ts';

export const MAX_TITLE_LENGTH = 200;

/** A title as it is stored: one line without control codes. */
export const tidyTitle = (text: string): string =>
  stripControls(text).replace(/\s+/g, ' ').trim().toWellFormed();

/** The title that a person typed, or an error that says what is wrong with it. */
export function checkedTitle(typed: string): string {
  const title = tidyTitle(typed);
  if (title && title.length <= MAX_TITLE_LENGTH) return title;
  throw new UsageError(
    'BAD_TITLE',
    `A title needs 1 to ${MAX_TITLE_LENGTH} characters, not ${title.length}.`,
  );
}

export interface StoredSession {
  id: string;
  updatedAt: number;
  /** In bytes. */
  size: number;
  /** The last `session/title`, or else the start of the first thing that the user said. */
  title: string;
}

export interface SessionSummary extends StoredSession {
  createdAt: number;
  /** The workspace that it belongs to: where it began, or where it was resumed after that folder had gone. */
  cwd: string;
}

/** How far a log has been read. It is plain data, so that it can be stored. */
export interface Bookmark {
  offset: number;
  line: number;
  seq: number;
}

export interface LogReader {
  readonly header: SessionHeader;
  /**
   * Streams the events from `from` on, changing nothing. A torn last record is left out, other damage that cost
   * no event goes to `warn`, and a gap or an event that this version must not ignore throws `LOG_DAMAGED`.
   */
  read(from?: number, warn?: (message: string) => void): Iterable<LogEvent>;
}

export interface LogWriter extends LogReader {
  /** Hands events to the operating system. If it throws, none of them was stored. */
  append(events: readonly LogEvent[]): void;
  sync(): Promise<void>;
  /** Releases the writer lock. */
  close(): Promise<void>;
}

export interface SessionChanges {
  sessions: StoredSession[];
  /** `sessions` is all that there is, so any other has been deleted. */
  isComplete: boolean;
  /** For the next call. */
  cursor: string;
}

export interface SessionStore {
  /** Nothing is stored before the first `append`. */
  create(header: SessionHeader): LogWriter;
  /** Throws `SESSION_LOCKED` while another writer lives. A session whose workspace is gone moves to this one. */
  open(id: string): LogWriter;
  inspect(id: string): LogReader;
  /** Streams the events after `bookmark`, and moves it along. One of zeros is the start of a log. */
  follow(id: string, bookmark: Bookmark): Iterable<LogEvent>;
  /** The first of `list()`, at a cost that start-up can bear however many sessions there are. */
  newest(): StoredSession | undefined;
  /** The sessions of this workspace, or of all, newest first. A damaged log is among them. */
  list(options?: { all?: boolean }): StoredSession[];
  /** When its writer took it, if it has one, in any process. */
  openedAt(id: string): number | undefined;
  /** The sessions of its subagents, at every depth. No list shows them, and they go wherever it goes. */
  descendants(id: string): string[];
  /** What has changed in any workspace since the call that gave `cursor`. */
  changes(cursor?: string): SessionChanges;
  /** Throws if the log does not start as it should. */
  summarize(id: string): SessionSummary;
  /**
   * The id of the one session, in any workspace, that has this id or title, or else whose id or title starts so.
   * Otherwise it throws. With `wholeTitle`, the start of a title is not enough.
   */
  resolve(name: string, options?: { wholeTitle?: boolean }): string;
  /** Renames a session that is not open, without making it newer. To an open one, append `session/title`. */
  rename(id: string, title: string): Promise<void>;
  /** Removes the log and its saved output, then dispatches `session/deleted`. Refuses an open session. */
  delete(id: string): Promise<void>;
}

declare module './session.ts' {
  interface LogEvents {
    'session/title': { title: string };
    /** The git branch on which the following turns ran. */
    'session/branch': { branch?: string };
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    sessionStore: SessionStore;
  }
  interface ParallelEvents {
    /** Its log can still be read. A throw keeps it from being deleted. */
    'session/deleting'(session: { id: string; workspaceData: string }): Awaitable<void>;
    /** Remove what you keep about it. `workspaceData` is its workspace's, which need not be this one. */
    'session/deleted'(session: { id: string; workspaceData: string; forks: string[] }): Awaitable<void>;
  }
}
