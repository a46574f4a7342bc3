// Changes one agent's reminders, and delivers those that are due whenever it is idle.
import { setImmediate as nextTick } from 'node:timers/promises';
import type { Agent } from '../../../contracts/agent.ts';
import type { Context } from '../../../kernel/index.ts';
import { tellUser } from '../../../shared/notices.ts';
import { statusSlot, withdrawFrom } from '../../../shared/root-agents.ts';
import { DshError } from '../../../util/errors.ts';
import { plural } from '../../../util/text.ts';
import { latestOf, nextOf } from './occurrences.ts';
import { SOURCE, type LiveRule, type ScheduleState } from './state.ts';
import type { Request } from './tools.ts';
import { deliveryMessage, reportOf } from './words.ts';

const MAX_RULES = 50;
/** A timer stands still while the machine sleeps, misses a jump of the clock, and overflows after 24 days. */
const LONGEST_WAIT_MS = 60_000;

export function keepSchedule(ctx: Context, agent: Agent, state: () => ScheduleState, oneShot: boolean) {
  const { session } = agent;
  const setStatus = statusSlot(ctx, 'schedule');
  /** What comes due after this is left for a later run. */
  const horizon = oneShot ? Date.now() : Infinity;
  const setBacks = new Map<string, number>();
  let timer: NodeJS.Timeout | undefined;
  /** A delivery was refused or stopped before it reached the history. Another would fare no better yet. */
  let isStalled = false;
  let hasLeft = false;

  /** A fork's log begins with its parent's. */
  const isOwn = (seq: number) => seq >= (session.header.seedLength ?? 0);
  const rules = () => [...state().rules.values()].filter(({ seq }) => isOwn(seq));
  /** The next one first. */
  const list = () => upcoming().map(({ rule }) => reportOf(rule));

  function attach(): (() => unknown)[] {
    return [
      // First, so that a goal's rounds cannot keep a reminder waiting.
      agent.ctx.on('agent/phase', watch, { prepend: true }),
      agent.ctx.on('session/event', (source, { type }) => {
        if (source === session && type === 'request/sent') isStalled = false;
      }),
      // An interrupted one-shot run must end, and not go on to the next reminder.
      agent.ctx.on('agent/cancelled', () => void (isStalled ||= oneShot)),
      agent.ctx.on('agent/leaving', leave),
      agent.ctx.on('agent/session-end', leave),
      () => {
        hasLeft = true;
        clearTimeout(timer);
        setStatus();
      },
    ];
  }

  /** For a session that was resumed or forked. Its surface gets a moment to attach. */
  function catchUp(): void {
    withdrawFrom(agent, SOURCE);
    const start = () => {
      if (isOwn(state().unanswered ?? -1)) agent.retry();
      watch();
    };
    agent.hold(nextTick().then(start));
  }

  async function create(request: Request): Promise<ReturnType<typeof reportOf> & { note?: string }> {
    const { ruleFor } = await import('./timing.ts');
    if (rules().length >= MAX_RULES)
      throw new DshError(
        'TOO_MANY_REMINDERS',
        `A session has at most ${MAX_RULES} reminders. Delete one first.`,
      );
    const rule = ruleFor(request, state());
    session.append('schedule/create', rule);
    watch();
    const note = 'This run ends without waiting. It comes once the session is resumed.';
    return { ...reportOf(rule), ...(oneShot && { note }) };
  }

  function remove(id: string): boolean {
    if (!rules().some((rule) => rule.id === id)) return false;
    session.append('schedule/delete', { id });
    session.write();
    watch();
    return true;
  }

  /** A clock that ran ahead and is corrected must not silence a rule until that time really comes. */
  function setBackTo({ id, createdAt, deliveredAt = createdAt }: LiveRule): number | undefined {
    const [key, now] = [`${id} ${deliveredAt}`, Date.now()];
    if (now < (setBacks.get(key) ?? deliveredAt)) setBacks.set(key, now);
    return setBacks.get(key);
  }

  function upcoming(): { rule: LiveRule; next: number }[] {
    return rules()
      .map((rule) => ({ ...rule, setBackTo: setBackTo(rule) }))
      .map((rule) => ({ rule, next: nextOf(rule) }))
      .sort((a, b) => a.next - b.next);
  }

  function watch(): void {
    clearTimeout(timer);
    if (hasLeft) return;
    const count = rules().length;
    setStatus(count > 0 ? { text: plural(count, 'reminder'), order: 32 } : undefined);
    if (agent.phase !== 'idle') return;
    withdrawFrom(agent, SOURCE);
    const next = upcoming()[0]?.next ?? Infinity;
    if (!isStalled && next < horizon) waitUntil(next);
  }

  function waitUntil(time: number): void {
    const left = time - Date.now();
    if (left > 0) {
      const wake = () => (time - Date.now() > left ? watch() : waitUntil(time));
      timer = setTimeout(wake, Math.min(left, LONGEST_WAIT_MS)).unref();
      return;
    }
    // The other listeners first hear that the agent is idle.
    const delivered = Promise.resolve().then(() => deliver());
    agent.hold(delivered.catch((error: unknown) => agent.ctx.emit('agent/error', agent, error)));
  }

  /** One-shots come one to a turn, and then all that recur together. */
  function deliver(): void {
    if (agent.phase !== 'idle' || hasLeft) return;
    const now = Math.min(Date.now(), horizon);
    const due = upcoming().flatMap(({ rule, next }) =>
      next <= now ? { rule, at: latestOf(rule, now) } : [],
    );
    // The clock has just been set back.
    if (due.length === 0) {
      watch();
      return;
    }
    const once = due.find(({ rule }) => rule.kind === 'once');
    isStalled = true;
    agent.followup(deliveryMessage(once ? [once] : due), { alone: true });
  }

  function leave(): void {
    const count = hasLeft ? 0 : rules().length;
    hasLeft = true;
    if (count === 0) return;
    const opening = oneShot ? 'dsh -p does not wait for reminders. ' : '';
    tellUser(ctx, `${opening}${plural(count, 'reminder')} will pause until you resume this session.`);
  }

  return { attach, catchUp, list, create, remove };
}

export type ScheduleKeeper = ReturnType<typeof keepSchedule>;
