// The append-only log of a session, from which everything that a person or a model sees is derived.
import type { Awaitable, Dispose } from '../kernel/index.ts';
import type { Card } from './card.ts';
import type { Chunk, Failure, ModelInfo, RequestHeader } from './llm.ts';
import type { Message, Usage } from './message.ts';

export const LOG_VERSION = 1;

/** A subagent's id names the session that a person began, which its log and its saved output belong to. */
export const rootIdOf = (id: string): string => id.replace(/-sub-[\da-z]{8}$/, '');

export interface SessionHeader {
  type: 'session';
  version: number;
  id: string;
  createdAt: number;
  cwd: string;
  parentSession?: string;
  /** The parent, its parent and so on, whose saved output the copied events may name. */
  ancestors?: string[];
  seedLength?: number;
  /** How many agents stand between it and a person. */
  delegationDepth?: number;
  /** Absent for the standard one. */
  agentPreset?: string;
}

export interface StepPosition {
  turn: number;
  step: number;
}

export type CancelCause = 'user' | 'parent' | 'hook' | 'budget' | 'disposed';

export type TurnEndReason =
  | { kind: 'completed' | 'max-tokens' | 'interrupted' }
  | { kind: 'aborted'; cause: CancelCause }
  | { kind: 'blocked'; message: string }
  | { kind: 'error'; failure: Failure };

/** `hash` covers the provider-neutral request, and `bodyHash` the bytes that `adapter` made of it. */
export interface RequestProof {
  hash: string;
  adapter: string;
  bodyHash: string;
}

/** The events without which a log cannot be understood. */
export interface CoreLogEvents {
  'turn/start': { turn: number };
  'turn/end': { turn: number; reason: TurnEndReason };
  'step/start': StepPosition;
  'step/end': StepPosition;
  'user/message': Message;
  /** Adjacent deltas may be joined. Chunks that no `assistant/message` cites belong to a failed attempt. */
  'assistant/chunk': StepPosition & { chunk: Chunk };
  'assistant/message': StepPosition & { message: Message; usage?: Usage; interrupted?: boolean };
  /** Logged once policy has decided, and on disk before the tool starts. */
  'tool/call': StepPosition & { callId: string; name: string; arguments: string; meta?: Card };
  'tool/result': StepPosition & { message: Message; error?: { name: string; code: string }; meta?: Card };
  'request/header': { header: RequestHeader; reason: 'initial' | 'resume' | 'change' };
  'request/context': ModelInfo;
  /** A step's request: the last header, and the history as it stands, whose hash chain has `length` links. */
  'request/sent': StepPosition & RequestProof & { length: number; link: string };
  /** A request beside the conversation, as for a summary. A number stands for the message at that `seq`. */
  'request/aside': RequestProof & { header: RequestHeader; messages: readonly (number | Message)[] };
  'session/end-seed': Record<string, never>;
  /** The model's history becomes exactly these earlier message events, hidden ones included. */
  'surface/restore': { seqs: readonly number[] };
}

const coreEvents: Record<keyof CoreLogEvents, true> = {
  'turn/start': true,
  'turn/end': true,
  'step/start': true,
  'step/end': true,
  'user/message': true,
  'assistant/chunk': true,
  'assistant/message': true,
  'tool/call': true,
  'tool/result': true,
  'request/header': true,
  'request/context': true,
  'request/sent': true,
  'request/aside': true,
  'session/end-seed': true,
  'surface/restore': true,
};

export const isCoreEvent = (type: string): boolean => Object.hasOwn(coreEvents, type);

/** Contracts and plugins merge their own events in. Those are logged as `ignorable`. */
export interface LogEvents extends CoreLogEvents {
  /** Something that a feature did outside a tool call, for the transcript. The model never sees it. */
  'transcript/card': { card: Card };
  /** A notice that belongs to a turn, such as the answer to an approval. The model never sees it. */
  'transcript/notice': { level: 'info' | 'warning' | 'error'; text: string };
}

/** `start` and `end` are the `seq` of the first and the last node that is replaced. */
export type SurfaceOp = 'append' | { op: 'replace'; start: number; end: number };

export interface EventLinks {
  /** Only for the three events that carry a message, where it defaults to `append`. */
  surfaceOp?: SurfaceOp;
  sourceEventSeqs?: readonly number[];
}

export type LogEvent<Type extends keyof LogEvents = keyof LogEvents> = {
  [T in Type]: Readonly<
    { type: T; seq: number; time: number; data: LogEvents[T]; ignorable?: true } & EventLinks
  >;
}[Type];

/** A message that the model sees, and the event that holds it. */
export interface SurfaceNode {
  seq: number;
  message: Message;
}

export interface Session {
  readonly id: string;
  readonly header: SessionHeader;
  /** The number of events, and so the next `seq`. */
  readonly length: number;
  /** Validates and commits an event, then emits `session/event`. It reaches the disk within 200 ms. */
  append<Type extends keyof LogEvents>(type: Type, data: LogEvents[Type], links?: EventLinks): LogEvent<Type>;
  /**
   * For an event that is costly to make: it comes next in the log, but only after the I/O that is now under way, or
   * after `afterMs`. Until then, `length`, `last` and `write` leave it out. A failure goes to `kernel/error`.
   */
  appendSoon<Type extends keyof LogEvents>(type: Type, make: () => LogEvents[Type], afterMs?: number): void;
  /** Ends the open turn, after answering its dangling calls and ending its step. */
  endTurn(reason: TurnEndReason): void;
  last<Type extends keyof LogEvents>(type: Type): LogEvent<Type> | undefined;
  /** The history that the model sees. A message is the same object from one call to the next. */
  deriveMessages(): readonly Message[];
  /** The same messages with their places in the log. */
  surface(): readonly SurfaceNode[];
  /** The places of the messages that the model saw just before the event `seq`. Reads the log again. */
  surfaceBefore(seq: number): number[];
  /** Reads every event again. Only the surface is kept in memory, so prefer a fold. */
  events(): Iterable<LogEvent>;
  /** Hands all events to the operating system now, or throws. */
  write(): void;
  /** Writes, and waits until the events would survive a power cut. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

/** State that is derived from a log, and so survives a resume. `apply` may change `state` and return it. */
export interface Fold<State> {
  init(): State;
  apply(state: State, event: LogEvent): State;
}

/** With `delegationDepth`, it is the session of a subagent of `parentSession`. */
export type SessionOrigin = Pick<SessionHeader, 'agentPreset' | 'parentSession' | 'delegationDepth'>;

export interface Sessions {
  /** The caller owns the session, and its scope hears the events. An empty session leaves no file. */
  create(origin?: SessionOrigin): Session;
  /** Takes the writer lock, loads the log and repairs what a crash left open. */
  open(id: string): Session;
  /**
   * Stores a new session that starts with the first `length` events of another, and gives its id. They must end
   * outside a turn, unless `midTurn` is set. By default it copies all that can be read. A turn that is open there
   * is repaired.
   */
  fork(id: string, length?: number, options?: { midTurn?: boolean } & SessionOrigin): Promise<string>;
  /** Keeps `fold` current for every session, in the same pass that loads it. Gives the way to read it. */
  fold<State>(fold: Fold<State>): ((session: Session) => State) & { dispose: Dispose };
}

declare module '../kernel/declarations.ts' {
  interface Services {
    sessions: Sessions;
  }
  interface EmitEvents {
    /** Live events only. A listener cannot append from here. */
    'session/event'(session: Session, event: LogEvent): void;
  }
  interface ParallelEvents {
    'session/flush'(session: Session): Awaitable<void>;
  }
}

/** Folders are named for these, so a damaged header must not yield a path. */
export const ancestorsOf = ({ ancestors, parentSession }: SessionHeader): string[] =>
  [ancestors ?? parentSession ?? []].flat().filter((id) => /^\w[^/\\]*$/.test(id));
