// Changes one agent's goal, and queues a round whenever the agent has nothing else to do.
import type { Agent } from '../../../contracts/agent.ts';
import type { CancelCause, LogEvent } from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';
import { tellUser } from '../../../shared/notices.ts';
import { resumeCommand } from '../../../shared/resuming.ts';
import { statusSlot, withdrawFrom } from '../../../shared/root-agents.ts';
import { DshError } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { firstLine } from '../../../util/text.ts';
import { goalIn, SOURCE, type Goal, type GoalState } from './state.ts';
import { factOf, failureOf, GO_ON, outOfRounds, progressOf, roundMessage, type Standing } from './words.ts';

const MAX_TEXT = 10_000;

export class GoalKeeper {
  readonly #ctx: Context;
  readonly #agent: Agent;
  readonly #state: () => GoalState;
  readonly #defaultRounds: number;
  readonly #setStatus: ReturnType<typeof statusSlot>;
  #isArmed = false;
  /** The length of the log when the goal was last armed, or began a round. */
  #drivenAt = -1;

  constructor(ctx: Context, agent: Agent, state: () => GoalState, defaultRounds: number) {
    this.#ctx = ctx;
    this.#agent = agent;
    this.#state = state;
    this.#defaultRounds = defaultRounds;
    this.#setStatus = statusSlot(ctx, 'goal');
  }

  get goal(): Goal | undefined {
    return goalIn(this.#state());
  }

  get turn(): GoalState['turn'] {
    return this.#state().turn;
  }

  get standing(): Standing {
    const { status = 'complete', rounds, messageId } = this.goal ?? {};
    if (status !== 'active') return status;
    if (!this.#isArmed) return 'stopped';
    const isPlanning =
      this.#ctx.get('permissions')?.preset(this.#agent).planOnly && !this.#agent.preset?.readOnly;
    // No round can change anything in plan mode, but the first one after `/goal` can make the plan.
    return isPlanning && !(messageId && rounds === 0) ? 'waiting' : 'running';
  }

  attach(): (() => unknown)[] {
    const { ctx } = this.#agent;
    return [
      ctx.on('agent/phase', () => this.#advanceSoon()),
      ctx.on('agent/released', () => this.#advanceSoon()),
      ctx.on('agent/cancelled', (_, cause) => this.#onCancel(cause)),
      ctx.on('agent/error', () => this.#stop()),
      ctx.on('session/event', (session, event) => session === this.#agent.session && this.#hear(event)),
      ctx.on('agent/unfinished', (_, since) => {
        const { goal, standing } = this;
        return goal && standing !== 'complete' && this.#drivenAt >= since
          ? failureOf(goal, standing, resumeCommand(this.#agent))
          : undefined;
      }),
      () => {
        this.#isArmed = false;
        this.#setStatus();
      },
    ];
  }

  /** For a session that was resumed or forked. */
  greet(): void {
    const { goal, standing } = this;
    withdrawFrom(this.#agent, SOURCE);
    this.#show();
    if (goal && standing !== 'complete')
      tellUser(
        this.#ctx,
        `The goal "${firstLine(goal.objective, 60)}" is ${standing} at ${progressOf(goal)}. ${GO_ON}`,
      );
  }

  fact(): string | undefined {
    return this.goal && factOf(this.goal, this.#isArmed);
  }

  /** What the tools answer. */
  report() {
    if (!this.goal) return { goal: null };
    const { id, revision, objective, status, rounds, maxRounds, blockedReason } = this.goal;
    const limits = { rounds, max_goal_rounds: maxRounds, blocked_reason: blockedReason };
    return { goal: { goal_id: id, revision, objective, status, armed: this.#isArmed, ...limits } };
  }

  requireRevision(id: string, revision: number): void {
    const goal = this.#existing();
    if (goal.id !== id || goal.revision !== revision)
      throw new DshError(
        'STALE_GOAL',
        `That id or revision is not current: ${JSON.stringify(this.report())}`,
      );
  }

  create(text: string, { maxRounds = this.#defaultRounds, messageId }: Partial<Goal>): void {
    if (this.goal && this.goal.status !== 'complete')
      throw new DshError(
        'GOAL_EXISTS',
        `There is a goal already: "${firstLine(this.goal.objective, 60)}". /goal edit changes it, and /goal clear drops it.`,
      );
    const objective = this.#checked(text, 'An objective');
    const id = `goal-${randomId(4)}`;
    this.#save({ id, revision: 1, objective, status: 'active', rounds: 0, maxRounds, messageId }, true);
  }

  edit(text: string | undefined, maxRounds?: number): void {
    const goal = this.#unfinished();
    if (text === undefined && maxRounds === undefined)
      throw new DshError('INVALID_ARGS', 'An edit needs objective or max_goal_rounds.');
    const objective = text === undefined ? goal.objective : this.#checked(text, 'An objective');
    const revision = goal.revision + 1;
    this.#save({ ...goal, revision, objective, maxRounds: maxRounds ?? goal.maxRounds }, this.#isArmed);
  }

  /** A goal that has used its rounds gets as many again. */
  resume(): void {
    const { rounds, maxRounds } = this.#unfinished();
    this.#become('active', { rounds: rounds < maxRounds ? rounds : 0 });
  }

  pause(): void {
    this.#become('paused');
  }

  complete(): void {
    this.#become('complete');
  }

  block(reason: string): void {
    this.#become('blocked', { blockedReason: this.#checked(reason, 'blocked_reason') });
  }

  clear(): void {
    const { messageId } = this.#existing();
    if (messageId) this.#agent.withdraw(messageId);
    this.#save(undefined, false);
  }

  /** Puts a change that no tool call shows into the transcript. */
  announce(subject: string, detail?: string): void {
    const card = { verb: 'Goal', subject, detail, failed: subject === 'blocked' };
    this.#agent.session.append('transcript/card', { card });
  }

  #existing(): Goal {
    if (this.goal) return this.goal;
    throw new DshError('NO_GOAL', 'There is no goal. /goal with an objective sets one.');
  }

  #unfinished(): Goal {
    const goal = this.#existing();
    if (goal.status !== 'complete') return goal;
    throw new DshError('GOAL_COMPLETE', 'The goal is complete. /goal with an objective sets a new one.');
  }

  #checked(text: string, what: string): string {
    const tidy = text.trim();
    if (tidy && tidy.length <= MAX_TEXT) return this.#ctx.get('credentials')?.redact(tidy) ?? tidy;
    throw new DshError('INVALID_ARGS', `${what} needs 1 to ${MAX_TEXT} characters, not ${tidy.length}.`);
  }

  #become(status: Goal['status'], changes?: Partial<Goal>): void {
    const goal = this.#unfinished();
    const revision = goal.revision + 1;
    this.#save({ ...goal, revision, status, blockedReason: undefined, ...changes }, status === 'active');
  }

  #save(goal: Goal | undefined, isArmed: boolean): void {
    const { session } = this.#agent;
    session.append('goal/change', { goal });
    this.#isArmed = isArmed;
    if (isArmed) this.#drivenAt = session.length;
    else withdrawFrom(this.#agent, SOURCE);
    session.write();
    this.#show();
    this.#advanceSoon();
  }

  #hear({ type, data }: LogEvent): void {
    if (type === 'turn/end' && data.reason.kind === 'blocked') this.#stop();
    else if (type === 'rewind/end' || type === 'rewind/undo') this.#stop();
    else if (type === 'permission/preset') this.#advanceSoon();
    else if (type !== 'user/message') return;
    this.#show();
  }

  #stop(): void {
    if (!this.#isArmed) return;
    this.#isArmed = false;
    this.#show();
    if (this.standing === 'stopped') tellUser(this.#ctx, `The goal has stopped. ${GO_ON}`);
    this.#afterThisEvent(() => withdrawFrom(this.#agent, SOURCE));
  }

  #onCancel(cause: CancelCause): void {
    if (!this.#isArmed) return;
    this.#isArmed = false;
    if (cause === 'disposed') return;
    this.#afterThisEvent(() => {
      this.pause();
      this.announce('paused', GO_ON);
    });
  }

  /** A listener of the log cannot append to it. Meanwhile the agent must not look settled. */
  #afterThisEvent(work: () => void): void {
    const done = Promise.resolve().then(work);
    this.#agent.hold(done.catch((error: unknown) => this.#agent.ctx.emit('agent/error', this.#agent, error)));
  }

  get #isDue(): boolean {
    return this.#isArmed && this.#agent.phase === 'idle' && this.standing === 'running';
  }

  #advanceSoon(): void {
    if (this.#isDue && !this.#agent.isHeld) this.#afterThisEvent(() => this.#advance());
  }

  #advance(): void {
    const { goal } = this;
    if (!goal || !this.#isDue) return;
    const agent = this.#agent;
    this.#drivenAt = agent.session.length;
    if (agent.inbox['next-turn'].length > 0) agent.retry();
    else if (goal.rounds < goal.maxRounds) agent.followup(roundMessage(goal));
    else {
      this.block(outOfRounds(goal));
      this.announce('blocked', `${outOfRounds(goal)} /goal resume gives it as many again.`);
    }
  }

  #show(): void {
    const { goal, standing } = this;
    const text = standing === 'running' ? `goal ${goal?.rounds}/${goal?.maxRounds}` : `goal ${standing}`;
    const item = { text, order: 25, warning: standing === 'blocked', essential: this.#isArmed };
    this.#setStatus(standing === 'complete' ? undefined : item);
  }
}
