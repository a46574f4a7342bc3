// Decides when to look at the protected paths, and whose doing a change was.
import { dirname } from 'node:path';
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import type { Caller, Grant, ProtectedPath, SandboxStart } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { opensGitPath } from '../../../shared/policy-paths.ts';
import { BackoffTimer } from '../../../util/backoff-timer.ts';
import { confinedActivity } from '../../../util/confined-processes.ts';
import { isWithin } from '../../../util/paths.ts';
import { isInSpan, wasAtWork, type WorkSpan } from '../../../util/work-spans.ts';
import { Inspector, type CallTime } from './inspector.ts';
import { Ledger, Sighting } from './ledger.ts';
import { CLOCK_TICK_MS, endSpan, grantsAt, OpenSpan, shareGrants, stateOf } from './span.ts';
import { PathWatcher } from './watcher.ts';

/** Elsewhere the backend itself refuses a path that does not exist yet, or says that it does not. */
const QUARANTINES = process.platform === 'linux';

/** Between calls that follow so closely, one check serves both. */
const FRESH_FOR_MS = 10;

const Saved = v.object({
  sightings: v.array(v.tuple([v.string(), Sighting])),
  /** The number of the oldest writer that was running. */
  oldest: v.number(),
  cleared: v.array(v.string()),
});

/** Does the check that a crash left undone. */
export function recover(ctx: Context, span: WorkSpan, agent: Agent): void {
  const saved = QUARANTINES && stateOf(span, Saved);
  if (saved) {
    const inspector = new Inspector(ctx, saved.cleared);
    const isWritable = (path: string) =>
      ctx.sandbox.permits({ agent, grants: [{ kind: 'write', path: ctx.host.workspace }] }, 'write', path);
    const mayBeCommands = (_path: string, times: readonly number[]) => isInSpan(span, Math.max(...times));
    for (const found of new Ledger(saved.sightings, saved.oldest).update(ctx.sandbox.protectedPaths()))
      if (found.after >= saved.oldest && isWritable(dirname(found.path)))
        inspector.inspect(found, { agents: [agent], isWritable, calls: [], mayBeCommands });
  }
  endSpan(ctx.host.workspaceData, span.file, span.until);
}

/** A grant for a folder that is not git's leaves the protected paths below it closed. */
function opens(grant: Grant, path: string, guarded: readonly ProtectedPath[]): boolean {
  if (grant.kind !== 'write') return grant.kind === 'unsandboxed';
  const isGuarded = guarded.some((entry) => entry.kind !== 'git-entry' && isWithin(entry.path, grant.path));
  return opensGitPath(grant.path, path) || (isGuarded && isWithin(grant.path, path));
}

export class Guard {
  readonly #ctx: Context;
  readonly #ledger = new Ledger();
  readonly #inspector: Inspector;
  readonly #watcher = new PathWatcher(() => this.#checkAside());
  readonly #timer = new BackoffTimer((mayBeLast) => this.#aside(() => this.#look(mayBeLast)) ?? false);
  /** The sandboxes and the tool calls that run, numbered in the order of their start. */
  readonly #writers = new Map<number, Caller>();
  readonly #calls: CallTime[] = [];
  /** How many calls are running in which dsh itself writes, with no process to tell of it. */
  #ownWrites = 0;
  #span?: OpenSpan;
  /** No confined process has had a processor since then, as long as the mark is the same. */
  #quiet?: { since: number; mark: string };
  #checkedAt = -Infinity;
  #closed = false;

  constructor(ctx: Context) {
    this.#ctx = ctx;
    this.#inspector = new Inspector(ctx);
  }

  sandboxStarts({ caller, ended }: SandboxStart): void {
    this.#check();
    const number = this.#addWriter(caller);
    this.#quiet = undefined;
    this.#save();
    void ended.then(() => this.#removeWriter(number));
  }

  async during<T>(call: Caller, writesItself: boolean, work: () => Promise<T>): Promise<T> {
    if (performance.now() - this.#checkedAt > FRESH_FOR_MS) this.#check();
    const from = Date.now() - CLOCK_TICK_MS;
    const endGrants = shareGrants(this.#ctx.host.workspaceData, call.grants, from);
    const time = { number: this.#addWriter(call), from, until: Infinity };
    this.#calls.push(time);
    if (writesItself) this.#ownWrites++;
    try {
      return await work();
    } finally {
      if (writesItself) {
        this.#ownWrites--;
        this.#quiet = undefined;
      }
      time.until = Date.now() + 1;
      endGrants?.(time.until);
      this.#removeWriter(time.number);
    }
  }

  /** The span ends with the turn, unless something is left running. */
  turnEnded(): void {
    if (this.#span) this.#aside(() => this.#look(true));
  }

  close(): void {
    this.#checkAside();
    this.#closed = true;
    this.#timer.stop();
    this.#watcher.close();
    this.#span?.end();
  }

  #addWriter(caller: Caller): number {
    const number = ++this.#ledger.started;
    this.#writers.set(number, caller);
    this.#keepSpanOpen();
    return number;
  }

  #removeWriter(number: number): void {
    if (this.#closed) return;
    this.#checkAside();
    this.#writers.delete(number);
    this.#timer.restart();
  }

  #keepSpanOpen(): void {
    this.#timer.restart();
    this.#span?.renew();
    if (this.#span) return;
    this.#span = new OpenSpan(this.#ctx.host.workspaceData);
    this.#save();
  }

  #save(): void {
    const oldest = Math.min(...this.#writers.keys());
    const state = { sightings: [...this.#ledger.sightings], oldest, cleared: [...this.#inspector.cleared] };
    this.#span?.save(this.#writers.size > 0 ? state : {});
  }

  /** Tells whether to look again. */
  #look(mayEnd: boolean): boolean {
    const { busy, mark } = confinedActivity();
    if (busy && !this.#span) this.#keepSpanOpen();
    this.#span?.renew();
    if (mark === undefined || mark !== this.#quiet?.mark) {
      this.#watch(this.#check());
      this.#quiet = mark === undefined ? undefined : { since: Date.now(), mark };
    }
    const agents = this.#ctx.get('agents')?.list() ?? [];
    if (!mayEnd || busy || agents.some(({ phase }) => phase === 'running')) return true;
    this.#span?.end();
    this.#span = undefined;
    return false;
  }

  /** For work that no call waits for, and whose failure would otherwise end the process. */
  #aside<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#ctx.fiber.report(error);
      return undefined;
    }
  }

  #checkAside(): void {
    this.#aside(() => this.#check());
  }

  /** Gives the paths that it has checked. */
  #check(): ProtectedPath[] {
    if (!QUARANTINES || this.#closed) return [];
    const { sandbox } = this.#ctx;
    const guarded = sandbox.protectedPaths();
    this.#checkedAt = performance.now();
    const cleared = this.#inspector.cleared.size;
    const mayBeCommands = (path: string, times: readonly number[]) =>
      !this.#wasGranted(path, times[0] ?? 0, guarded) && this.#mayHaveRun(times);
    for (const found of this.#ledger.update(guarded)) {
      const callers: Caller[] = [];
      for (const [number, caller] of this.#writers) if (number <= found.after) callers.push(caller);
      const isWritable = (path: string) => callers.some((caller) => sandbox.permits(caller, 'write', path));
      if (callers.length > 0 && isWritable(dirname(found.path))) {
        const agents = callers.map(({ agent }) => agent);
        this.#inspector.inspect(found, { agents, isWritable, calls: this.#calls, mayBeCommands });
      } else this.#inspector.accept(found);
    }
    if (this.#inspector.cleared.size !== cleared) this.#save();
    return guarded;
  }

  #watch(guarded: readonly ProtectedPath[]): void {
    const { sandbox } = this.#ctx;
    const callers = [...this.#writers.values()].map(({ agent }) => ({ agent, grants: [] }));
    for (const { path, kind } of guarded) {
      if (kind === 'inert' || !callers.some((caller) => sandbox.permits(caller, 'write', dirname(path))))
        continue;
      this.#watcher.add(path);
      if (kind === 'git-hooks') this.#watcher.add(`${path}/*`);
    }
  }

  #wasGranted(path: string, time: number, guarded: readonly ProtectedPath[]): boolean {
    const { permissions, host } = this.#ctx;
    const writers = [...this.#writers.values()];
    const grants = [...writers.flatMap((writer) => writer.grants), ...grantsAt(host.workspaceData, time)];
    return (
      writers.some(({ agent }) => permissions.preset(agent).sandbox === 'danger-full-access') ||
      grants.some((grant) => opens(grant, path, guarded))
    );
  }

  /** Whether anything of the agent's may have run at one of these times. */
  #mayHaveRun(times: readonly number[]): boolean {
    const quiet = this.#ownWrites > 0 ? undefined : this.#quiet;
    if (quiet && Math.min(...times) > quiet.since && confinedActivity().mark === quiet.mark) return false;
    // A shell that waits looks idle, and so may run outside every span.
    return Math.max(...times) > (quiet?.since ?? Infinity) || wasAtWork(this.#ctx.host.workspaceData, times);
  }
}
