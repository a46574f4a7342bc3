// An open session. It keeps in memory only what is derived from the log, and events that are not yet written.
import { toolResultMessage, type Message } from '../../../contracts/message.ts';
import type { LogWriter } from '../../../contracts/session-store.ts';
import {
  isCoreEvent,
  type EventLinks,
  type Fold,
  type LogEvent,
  type LogEvents,
  type Session,
  type SessionHeader,
  type SurfaceNode,
  type TurnEndReason,
} from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';
import { carriesMessage, History } from '../../../shared/history.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { deepFreeze } from '../../../util/json.ts';
import { Progress } from './progress.ts';
import { snapshot } from './snapshot.ts';

const WRITE_DELAY_MS = 200;
/** A new session gets a file with the first of these. */
const WORTH_KEEPING = new Set(['agent/inbox/spliced', 'turn/start', 'user/message', 'subagent/start']);

const NOT_STARTED = {
  code: 'TOOL_NOT_STARTED',
  text: 'dsh was interrupted before this call started. It did not run.',
};
const OUTCOME_UNKNOWN = {
  code: 'TOOL_OUTCOME_UNKNOWN',
  text: 'dsh was interrupted while this call ran, so its outcome is unknown. Check what it did before you try again.',
};

export class LiveSession implements Session {
  readonly id: string;
  readonly header: SessionHeader;
  length = 0;

  readonly #owner: Context;
  readonly #writer: LogWriter;
  readonly #folds: ReadonlySet<Fold<unknown>>;
  readonly #states = new Map<Fold<unknown>, unknown>();
  readonly #progress = new Progress();
  readonly #history = new History(() => this.events());
  readonly #latest = new Map<string, LogEvent>();
  #unwritten: LogEvent[] = [];
  #worthKeeping = false;
  #announcing = false;
  #timer?: NodeJS.Timeout;
  #promised?: () => void;
  #closing?: Promise<void>;
  #closed = false;
  /** The last flush could not write, and its caller has heard why. */
  #isFailing = false;

  constructor(owner: Context, writer: LogWriter, folds: ReadonlySet<Fold<unknown>>) {
    this.id = writer.header.id;
    this.header = writer.header;
    this.#owner = owner;
    this.#writer = writer;
    this.#folds = folds;
    for (const fold of folds) this.#states.set(fold, fold.init());
  }

  /** Takes in the stored events, and closes what a crash left open. */
  load(warn: (message: string) => void): void {
    for (const event of this.#writer.read(0, warn)) {
      try {
        this.#check(event);
        this.#commit(deepFreeze(event));
      } catch (error) {
        const remedy = `"dsh resume ${this.id} --fork" continues from just before it.`;
        throw new DshError(
          'LOG_DAMAGED',
          `Event ${event.seq} of session ${this.id} is damaged. ${messageOf(error)} ${remedy}`,
        );
      }
    }
    if (this.#progress.inTurn) this.endTurn({ kind: 'interrupted' });
    if (this.last('session/end-seed')?.seq !== this.length - 1) this.append('session/end-seed', {});
    this.#worthKeeping = true;
  }

  append<Type extends keyof LogEvents>(
    type: Type,
    data: LogEvents[Type],
    links?: EventLinks,
  ): LogEvent<Type> {
    this.#makeWay();
    const onSurface = carriesMessage(type);
    const record = {
      type,
      seq: this.length,
      time: Date.now(),
      data: (data as unknown) ?? null,
      ignorable: isCoreEvent(type) ? undefined : true,
      surfaceOp: links?.surfaceOp ?? (onSurface ? 'append' : undefined),
      sourceEventSeqs: links?.sourceEventSeqs,
    };
    const event = snapshot(record, onSurface) as unknown as LogEvent;
    this.#check(event);
    this.#unwritten.push(event);
    this.#worthKeeping ||= WORTH_KEEPING.has(type);
    this.#timer ??= setTimeout(() => this.#saveInBackground(), WRITE_DELAY_MS).unref();
    // A request that follows at once takes the result along in its own write.
    if (type === 'tool/result') setImmediate(() => this.#tryToWrite());
    this.#announcing = true;
    try {
      this.#commit(event);
      this.#owner.emit('session/event', this, event);
    } finally {
      this.#announcing = false;
    }
    return event as LogEvent<Type>;
  }

  appendSoon<Type extends keyof LogEvents>(type: Type, make: () => LogEvents[Type], afterMs?: number): void {
    this.#makeWay();
    this.#promised = () => this.append(type, make());
    const keep = () => {
      this.#keepPromise();
      this.#tryToWrite();
    };
    if (afterMs) setTimeout(keep, afterMs).unref();
    else setImmediate(keep);
  }

  #makeWay(): void {
    if (this.#closed) throw new DshError('SESSION_CLOSED', `Session ${this.id} is closed.`);
    if (this.#announcing) throw new DshError('REENTRANT_APPEND', 'A "session/event" listener cannot append.');
    this.#keepPromise();
  }

  /** Whoever gave the promise is no longer there to hear of a failure. */
  #keepPromise(): void {
    const promised = this.#promised;
    this.#promised = undefined;
    try {
      promised?.();
    } catch (error) {
      this.#owner.fiber.report(error);
    }
  }

  endTurn(reason: TurnEndReason): void {
    const { turn, step, inStep, openCalls } = this.#progress;
    for (const [callId, started] of [...openCalls]) {
      const { code, text } = started ? OUTCOME_UNKNOWN : NOT_STARTED;
      const message = toolResultMessage(callId, `Error: ${text}`, true);
      this.append('tool/result', { turn, step, message, error: { name: 'Interrupted', code } });
    }
    if (inStep) this.append('step/end', { turn, step });
    this.append('turn/end', { turn, reason });
  }

  last<Type extends keyof LogEvents>(type: Type): LogEvent<Type> | undefined {
    return this.#latest.get(type) as LogEvent<Type> | undefined;
  }

  deriveMessages(): readonly Message[] {
    return this.#history.messages;
  }

  surface(): readonly SurfaceNode[] {
    return this.#history.nodes;
  }

  surfaceBefore(seq: number): number[] {
    const then = new History(() => []);
    for (const event of this.events()) {
      if (event.seq >= seq) break;
      then.apply(event);
    }
    return then.seqs;
  }

  *events(): Iterable<LogEvent> {
    const unwritten = [...this.#unwritten];
    const stored = this.length - unwritten.length;
    for (const event of this.#writer.read()) if (event.seq < stored) yield event;
    yield* unwritten;
  }

  /** A fold that was registered after the session opened catches up here. */
  stateOf<State>(fold: Fold<State>): State {
    if (this.#states.has(fold)) return this.#states.get(fold) as State;
    let state = fold.init();
    for (const event of this.events()) state = fold.apply(state, event);
    this.#states.set(fold, state);
    return state;
  }

  write(): void {
    if (!this.#worthKeeping || this.#unwritten.length === 0) return;
    this.#writer.append(this.#unwritten);
    this.#unwritten = [];
  }

  async flush(): Promise<void> {
    this.#keepPromise();
    this.#isFailing = true;
    this.write();
    this.#isFailing = false;
    await Promise.all([this.#writer.sync(), this.#owner.parallel('session/flush', this)]);
  }

  close(): Promise<void> {
    this.#keepPromise();
    this.#closed = true;
    clearTimeout(this.#timer);
    const wasFailing = this.#isFailing;
    const tellOnce = (error: unknown) => {
      if (!wasFailing) throw error;
    };
    return (this.#closing ??= this.flush()
      .catch(tellOnce)
      .finally(() => this.#writer.close()));
  }

  #check(event: LogEvent): void {
    const objection = this.#progress.objection(event) ?? this.#history.objection(event);
    if (objection) throw new DshError('INVALID_EVENT', `"${event.type}" does not fit the log: ${objection}.`);
  }

  #commit(event: LogEvent): void {
    this.#progress.apply(event);
    this.#history.apply(event);
    this.#latest.set(event.type, event);
    this.length++;
    this.#states.forEach((state, fold) => {
      if (!this.#folds.has(fold)) return this.#states.delete(fold);
      const next = fold.apply(state, event);
      if (next !== state) this.#states.set(fold, next);
    });
  }

  /** On a failure the events are kept, and the write before the next request or tool reports it. */
  #tryToWrite(): boolean {
    try {
      if (!this.#closed) this.write();
      return true;
    } catch {
      return false;
    }
  }

  #saveInBackground(): void {
    this.#timer = undefined;
    if (this.#tryToWrite()) this.#writer.sync().catch((error: unknown) => this.#owner.fiber.report(error));
  }
}
