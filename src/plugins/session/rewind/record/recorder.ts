// Follows one agent's calls that may write, and keeps what a rewind of them will need.
import type { Agent } from '../../../../contracts/agent.ts';
import { isLive } from '../../../../contracts/jobs.ts';
import type { RewindPoint } from '../../../../contracts/rewind.ts';
import type { ValidToolCall } from '../../../../contracts/tools.ts';
import { messageOf } from '../../../../util/errors.ts';
import { randomId } from '../../../../util/ids.ts';
import { changedFiles } from '../changes.ts';
import type { Shot, Store } from '../store/store.ts';
import type { Timeline } from '../timeline.ts';
import { CommandTimes } from './command-times.ts';
import { settle } from './settle.ts';
import { watchWrite } from './tool-write.ts';

const LOGGED_FILES = 1000;

/** The snapshot for the writes that follow one message. */
interface Opening {
  point?: RewindPoint;
  at: number;
  shot: Promise<Shot>;
  /** Set by the first call that gets to run. */
  started?: Promise<void>;
}

/** Rejects as soon as the signal aborts. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export class Recorder {
  readonly #agent: Agent;
  readonly #timeline: Timeline;
  readonly #store: Store;
  #opening?: Opening;
  /** The open stretch, if this recorder began it. */
  #own?: { toolsOnly: boolean; times?: CommandTimes };

  constructor(agent: Agent, timeline: Timeline, store: Store) {
    this.#agent = agent;
    this.#timeline = timeline;
    this.#store = store;
  }

  prepare(): Opening {
    const point = this.#timeline.points.at(-1);
    if (!this.#opening || this.#opening.point !== point)
      this.#opening = { point, at: Date.now(), shot: this.#store.snapshot() };
    return this.#opening;
  }

  async record(call: ValidToolCall, run: () => Promise<unknown>): Promise<unknown> {
    const opening = this.prepare();
    if (!opening.started) {
      const shot = await unlessAborted(opening.shot, call.signal);
      opening.started ??= this.#start(opening.at, shot).catch((error: unknown) => this.#complain(error));
    }
    await opening.started;
    call.signal.throwIfAborted();

    const [own, stretch] = [this.#own, this.#timeline.open];
    if (!own || !stretch) return run();
    const { command, writes = [] } = call.escalation ?? {};
    if (command !== undefined || writes.length === 0) own.toolsOnly = false;
    if (command !== undefined) return own.times ? own.times.during(run) : run();
    const watches = writes.map((path) => this.#attempt(() => watchWrite(this.#store, stretch, path)));
    let failed = true;
    try {
      const value = await run();
      failed = false;
      return value;
    } finally {
      for (const finish of watches) {
        const write = finish && this.#attempt(() => finish({ failed }));
        if (write) this.#agent.session.append('checkpoint/write', write);
      }
    }
  }

  async endTurn(): Promise<void> {
    await this.#opening?.started;
    this.#opening = undefined;
    if (!this.#own) return;
    try {
      await this.#settle();
      const { turn } = this.#timeline;
      const files = changedFiles(this.#store.objects, this.#timeline, turn);
      if (files.length === 0) return;
      const more = files.length > LOGGED_FILES ? files.length - LOGGED_FILES : undefined;
      this.#agent.session.append('turn/files', { turn, files: files.slice(0, LOGGED_FILES), more });
    } catch (error) {
      this.#complain(error);
    }
  }

  async #start(at: number, shot: Shot): Promise<void> {
    const { session, ctx } = this.#agent;
    await this.#settle(shot);
    const id = randomId();
    const jobs = ctx.get('jobs')?.list(this.#agent).some(isLive) || undefined;
    session.append('checkpoint/start', { id, at, snapshot: shot.id, uncovered: shot.missing, jobs });
    this.#own = { toolsOnly: true, times: this.#attempt(() => new CommandTimes(this.#store.folder, id)) };
    session.write();
  }

  /** Ends the stretch that is open, which may be one that a crash left. */
  async #settle(closing?: Shot): Promise<void> {
    const [own, stretch] = [this.#own, this.#timeline.open];
    this.#own = undefined;
    own?.times?.close();
    if (stretch)
      await settle(this.#store, this.#agent.session, stretch, { closing, toolsOnly: own?.toolsOnly });
  }

  /** The agent's work goes on without a checkpoint, and the user is told. */
  #complain(error: unknown): void {
    this.#store.warnOnce(
      `A checkpoint could not be saved, so a rewind may miss changes: ${messageOf(error)}`,
    );
  }

  #attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#complain(error);
      return undefined;
    }
  }
}
