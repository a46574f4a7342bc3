// Follows one agent's calls that may write, and keeps what a rewind of them will need.
import type { Agent } from '../../../../contracts/agent.ts';
import { isLive } from '../../../../contracts/jobs.ts';
import type { RewindPoint } from '../../../../contracts/rewind.ts';
import type { Caller } from '../../../../contracts/sandbox.ts';
import type { ValidToolCall } from '../../../../contracts/tools.ts';
import { abortable } from '../../../../util/abort.ts';
import { messageOf } from '../../../../util/errors.ts';
import { randomId } from '../../../../util/ids.ts';
import { takingTurns } from '../../../../util/in-turn.ts';
import { changedFiles } from '../changes.ts';
import type { Shot, Store } from '../store/store.ts';
import type { Timeline } from '../timeline.ts';
import { commandTimes, type CommandTimes } from './command-times.ts';
import { settle } from './settle.ts';
import { watchWrite } from './sighting.ts';

const LOGGED_FILES = 1000;

/** The snapshot with which a stretch begins. */
interface Opening {
  point?: RewindPoint;
  at: number;
  shot: Promise<Shot>;
  /** Set by the first call that gets to run. */
  started?: Promise<void>;
}

export function recorderFor(agent: Agent, timeline: Timeline, store: Store) {
  const { session } = agent;
  const idleMs = store.config.idleSeconds * 1000;
  const commandTools = new Set<string>();
  /** The turns in which stretches have begun. A subagent's can outlast its turn. */
  const unsummed = new Set<number>();
  /** Stretches begin and end one after another, in the order of their snapshots. */
  const inTurn = takingTurns();
  /** The store is held from a turn's first snapshot until its last is in the log. */
  let letGo: (() => void) | undefined;
  let latest: Opening | undefined;
  let running = 0;
  /** When the last command ended, or the last snapshot that a call asked for. */
  let busyUntil = Infinity;
  let pause: NodeJS.Timeout | undefined;
  /** The open stretch, if this recorder began it, and the branch to which its commands have led. */
  let own: { toolsOnly: boolean; times?: CommandTimes; branch: string } | undefined;

  /** The agent's work goes on without a checkpoint, and the user is told. */
  function complain(error: unknown): void {
    store.warnOnce(`A checkpoint could not be saved, so a rewind may miss changes: ${messageOf(error)}`);
  }

  function attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      complain(error);
      return undefined;
    }
  }

  const canSplit = () => running === 0 && store.isSmall() && !timeline.open?.uncovered;

  function open(): Opening {
    clearTimeout(pause);
    letGo ??= store.hold();
    return (latest = { point: timeline.points.at(-1), at: Date.now(), shot: store.snapshot() });
  }

  /** A command would hide what the user changed in the pause before it, so it then gets a new snapshot. */
  function prepare(tool: string): Opening {
    const followsPause = commandTools.has(tool) && Date.now() - busyUntil >= idleMs;
    if (latest && latest.point === timeline.points.at(-1) && !(followsPause && canSplit())) return latest;
    const opening = open();
    busyUntil = Infinity;
    void opening.shot.then(() => (busyUntil = Date.now()));
    return opening;
  }

  /** Ends the stretch that is open, which may be one that a crash left. */
  async function endStretch(closing?: Shot): Promise<void> {
    const ending = own && { closing, toolsOnly: own.toolsOnly, branch: own.branch };
    own?.times?.close();
    own = undefined;
    if (timeline.open) await settle(store, session, timeline.open, ending);
  }

  async function startStretch({ at, shot }: Opening): Promise<void> {
    const taken = await shot;
    attempt(() => store.admit(session, timeline));
    await endStretch(taken);
    const id = randomId();
    const jobs = agent.ctx.get('jobs')?.list(agent).some(isLive) || undefined;
    const branch = store.branch();
    session.append('checkpoint/start', {
      id,
      at,
      snapshot: taken.id,
      uncovered: taken.missing,
      jobs,
      branch,
    });
    unsummed.add(timeline.turn);
    own = { toolsOnly: true, branch, times: attempt(() => commandTimes(store.folder, id)) };
    session.write();
  }

  const begin = (opening: Opening) =>
    (opening.started ??= inTurn(() => startStretch(opening)).catch(complain));

  /** Without those in the session's private /tmp. */
  async function usersOwn(caller: Caller, paths: readonly string[]): Promise<string[]> {
    const fs = agent.ctx.get('fs');
    const kept = [];
    for (const path of paths) if (!(await fs?.isPrivate(caller, path))) kept.push(path);
    return kept;
  }

  async function watch(
    { agent: caller, escalation }: ValidToolCall,
    run: () => Promise<unknown>,
  ): Promise<unknown> {
    const [mine, stretch] = [own, timeline.open];
    if (!mine || !stretch) return run();
    const { command, writes = [], grants = [] } = escalation ?? {};
    if (command !== undefined || writes.length === 0) mine.toolsOnly = false;
    if (command !== undefined) {
      const branch = store.branch();
      return (mine.times ? mine.times.during(run) : run()).finally(() => {
        if (branch === mine.branch) mine.branch = store.branch();
      });
    }
    const watches = (await usersOwn({ agent: caller, grants }, writes)).map((path) =>
      attempt(() => watchWrite(store, stretch, path)),
    );
    let hasSucceeded = false;
    try {
      const value = await run();
      hasSucceeded = true;
      return value;
    } finally {
      for (const finish of watches) {
        const write = attempt(() => finish?.(hasSucceeded));
        if (write) session.append('checkpoint/write', write);
      }
    }
  }

  async function sumUp(): Promise<void> {
    if (!own) return;
    await endStretch();
    for (const turn of unsummed) {
      unsummed.delete(turn);
      const files = changedFiles(store.objects, timeline, turn);
      const more = files.length > LOGGED_FILES ? files.length - LOGGED_FILES : undefined;
      if (files.length > 0) session.append('turn/files', { turn, files: files.slice(0, LOGGED_FILES), more });
    }
  }

  return {
    prepare,

    async record(call: ValidToolCall, run: () => Promise<unknown>): Promise<unknown> {
      const isCommand = call.escalation?.command !== undefined;
      if (isCommand) commandTools.add(call.tool.name);
      const opening = prepare(call.tool.name);
      clearTimeout(pause);
      running++;
      try {
        if (!opening.started) await abortable(opening.shot, call.signal);
        await begin(opening);
        call.signal.throwIfAborted();
        return await watch(call, run);
      } finally {
        if (isCommand) busyUntil = Date.now();
        // A new stretch closes the account of the commands, so that what changes in the rest of a pause is the user's.
        if (--running === 0 && own?.toolsOnly === false)
          pause = setTimeout(() => void (canSplit() && begin(open())), idleMs).unref();
      }
    },

    /** Counts what `work` changes as a command's, if the turn has begun to write. */
    async during<T>(work: () => Promise<T>): Promise<T> {
      if (!own?.times || !timeline.open) return work();
      own.toolsOnly = false;
      running++;
      return own.times.during(work).finally(() => running--);
    },

    /** A subagent's call that is still running keeps the stretch open, until its own turn ends. */
    async endTurn(): Promise<void> {
      if (running > 0) return;
      clearTimeout(pause);
      latest = undefined;
      const release = letGo;
      letGo = undefined;
      await inTurn(sumUp).catch(complain);
      release?.();
    },
  };
}
