// Going back to before one of the user's messages: in the conversation, in the files, or in both.
import type { Agent } from './agent.ts';
import type { Awaitable } from '../kernel/index.ts';
import type { CardBody } from './card.ts';
import type { Session } from './session.ts';

/** A message from the user that the conversation still holds. */
export interface RewindPoint {
  /** Its place in the log. */
  seq: number;
  time: number;
  turn: number;
  /** It joined a turn that another message had begun. */
  steer: boolean;
  /** The start of the message. */
  text: string;
  /** How many files the agent changed before the next point. Absent until a crashed turn is looked at. */
  files?: number;
}

export type RewindScope = 'both' | 'files' | 'conversation';

export interface RewindRequest {
  /** The `seq` of a point. */
  point: number;
  scope: RewindScope;
  /** Files to leave as they are. */
  skip?: readonly string[];
  /** Files whose changes in doubt are undone too. */
  include?: readonly string[];
}

/** Absent for what is not text, and for what takes too long to compare. */
export interface LineCounts {
  added?: number;
  removed?: number;
}

/** Why a file stays as it is. `yours` means that the agent did not change it. */
export type LeftBecause = 'yours' | 'doubt' | 'skipped' | 'conflict' | 'unsaved' | 'failed';

/** What a rewind does to one file. The counts are those of the change that it takes back. */
export interface RewindFile extends LineCounts {
  /** Relative to the workspace, unless it lies outside. */
  path: string;
  action: 'revert' | 'delete' | 'restore' | 'leave';
  left?: LeftBecause;
  byShell?: boolean;
  /** It has a change that may or may not be the agent's, which only `include` undoes. */
  inDoubt?: boolean;
  /** All of this in words, such as "undo +1 -1; your later edit on line 9 stays". */
  detail: string;
}

export interface RewindReport {
  files: RewindFile[];
  /** Sentences on what the checkpoints do not cover. */
  caveats: string[];
}

export interface ChangedFile extends LineCounts {
  path: string;
  change: 'added' | 'modified' | 'deleted';
  byShell?: boolean;
  /** Something runs it later without being asked, as with `.husky/pre-commit` or `.envrc`. */
  runsLater?: boolean;
}

/** A side is empty where the file did not exist, and absent if there is no copy of it. */
export interface Revision {
  before?: Buffer;
  after?: Buffer;
}

export interface RevisedFile extends ChangedFile {
  /** Oldest first. There are several if somebody else changed the file in between. */
  revisions: () => Awaitable<Revision[]>;
}

/** The promises reject with `AGENT_BUSY` during a turn. Call them inside `agent.maintain`, so that none starts. */
export interface Rewind {
  /** What `work` changes in a turn that writes is the agent's, as when a hook formats what it wrote. */
  during<T>(agent: Agent, work: () => Promise<T>): Promise<T>;
  /** Oldest first. */
  points(session: Session): RewindPoint[];
  /** What `apply` would do. Throws `NO_REWIND_POINT`. */
  preview(session: Session, request: RewindRequest): Promise<RewindReport>;
  /** What `apply` would change in one text file. */
  diff(session: Session, request: RewindRequest, path: string): Promise<CardBody | undefined>;
  /** If the conversation went back, `text` is the point's whole message, for the input box. */
  apply(session: Session, request: RewindRequest): Promise<RewindReport & { text?: string }>;
  /** The `seq` of the rewind that `undo` would reverse. */
  undoable(session: Session): number | undefined;
  /**
   * Reverses the last rewind, keeping what was said and edited since. The next call tries again for the files that
   * it left. Throws `NOTHING_TO_UNDO`.
   */
  undo(session: Session): Promise<RewindReport & { isPartial: boolean }>;
  /** All that the agent changed in one turn. */
  changedFiles(session: Session, turn: number): Promise<ChangedFile[]>;
  /** What the agent changed in one turn, or in all, and no rewind has undone. It alone works during a turn. */
  revisedFiles(session: Session, turn?: number): Promise<RevisedFile[]>;
}

declare module './session.ts' {
  interface LogEvents {
    /** Comes before the `turn/end` of a turn that changed files. `more` counts those that did not fit. */
    'turn/files': { turn: number; files: readonly ChangedFile[]; more?: number };
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    rewind: Rewind;
  }
}
