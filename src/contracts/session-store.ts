// Where logs are kept. The store knows records and their order, and nothing of their meaning.
import type { LogEvent, SessionHeader } from './session.ts';

export interface StoredSession {
  id: string;
  updatedAt: number;
}

export interface SessionSummary extends StoredSession {
  /** Where it was started. */
  cwd: string;
  /** The start of the first thing that the user said. */
  title: string;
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

export interface SessionStore {
  /** Nothing is stored before the first `append`. */
  create(header: SessionHeader): LogWriter;
  /** Throws `SESSION_LOCKED` while another writer lives. */
  open(id: string): LogWriter;
  inspect(id: string): LogReader;
  /** This workspace's sessions, newest first. */
  list(): StoredSession[];
  summarize(id: string): SessionSummary;
  /** The id of the one session, in any workspace, that starts with `prefix`. Otherwise it throws. */
  resolve(prefix: string): string;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    sessionStore: SessionStore;
  }
}
