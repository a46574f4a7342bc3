// An agent that is out of budget is cancelled, which keeps its waiting messages and leaves a log that can go on.
import type { Agent, StepContext } from '../../../contracts/agent.ts';
import type { ModelConfig } from '../../../contracts/llm.ts';
import { metered, UNCOUNTED, type Reading } from '../../../contracts/meter.ts';
import type { Context } from '../../../kernel/index.ts';
import { resumeCommand } from '../../../shared/resuming.ts';
import { DshError, UsageError } from '../../../util/errors.ts';
import { plural } from '../../../util/text.ts';

interface Limits {
  maxSteps?: number;
  maxCost?: number;
  maxTime?: number;
}

/** A subagent in another program or worktree is not among the agents. */
const hasSubagents = (ctx: Context, agent: Agent) => Boolean(ctx.get('subagents')?.live(agent).length);

const isAtWork = (ctx: Context, agent: Agent) => agent.phase !== 'idle' || hasSubagents(ctx, agent);

const withAdvice = (cause: string, agent?: Agent) =>
  agent ? `${cause} "${resumeCommand(agent)}" continues the session with a fresh budget.` : cause;

/** Calls `onEnd` once agents have worked that long. Waiting for the next prompt is not work. */
function limitTime(ctx: Context, seconds: number, onEnd: () => void): void {
  let leftMs = seconds * 1000;
  let running: { since: number; timer: NodeJS.Timeout } | undefined;
  ctx.effect(() => () => clearTimeout(running?.timer));
  function look(): void {
    if (ctx.agents.list().some((agent) => isAtWork(ctx, agent))) {
      running ??= { since: performance.now(), timer: setTimeout(onEnd, Math.max(0, leftMs)) };
    } else if (running) {
      clearTimeout(running.timer);
      leftMs -= performance.now() - running.since;
      running = undefined;
    }
  }
  ctx.on('agent/phase', look);
  ctx.on('subagent/change', look);
}

/** A limit that cannot be checked would only look like one. */
function requirePrices(ctx: Context): void {
  function priced(config: ModelConfig): ModelConfig {
    if (ctx.llm.pin(config).info.price) return config;
    const { provider, model } = config;
    throw new UsageError(
      'NO_PRICE',
      `--max-cost needs a price, and that of ${provider}/${model} is unknown. Set "price: { input: USD, output: USD }" for a million tokens under providers.${provider}.models.${model} in config, or use --max-steps.`,
    );
  }
  ctx.on('agent/session-start', ({ session }) => {
    const config = ctx.llm.select(session);
    // A server on loopback may turn out to be free, which is asked just before the request.
    if (!ctx.llm.providers(config.provider).some(({ isLocal }) => isLocal)) priced(config);
  });
  ctx.on('agent/request', async (_, next) => priced(await next()), { prepend: true });
}

export function enforce(ctx: Context, { maxSteps = Infinity, maxCost = Infinity, maxTime }: Limits): void {
  const used = { steps: 0, cost: 0, isTimeUp: false };
  /** Why the cost so far is not known. */
  let gap: string | undefined;

  function shortage(): string | undefined {
    if (used.isTimeUp) return `The time budget of ${maxTime}s has run out.`;
    if (used.steps >= maxSteps) return `The budget of ${plural(maxSteps, 'step')} has run out.`;
    if (used.cost >= maxCost)
      return `The budget of $${maxCost} has run out, at $${Number(used.cost.toPrecision(3))}.`;
    return gap && maxCost < Infinity ? `${gap}, so the cost budget cannot be kept.` : undefined;
  }

  function stopIfShort(agent: Agent): void {
    const cause = shortage();
    if (!cause || !isAtWork(ctx, agent)) return;
    agent.cancel('budget', { keepInbox: true });
    agent.session.append('budget/spent', { message: withAdvice(cause, agent) });
  }

  function gate<T>({ agent, signal }: StepContext, next: () => T): T {
    if (!signal.aborted) stopIfShort(agent);
    signal.throwIfAborted();
    return next();
  }

  /** A step is taken when its request starts, so that agents side by side cannot share the last one. */
  function count({ usage, isWhole }: Reading): void {
    used.cost += usage?.costUsd ?? 0;
    if (!isWhole) used.steps--;
    else if (usage?.costUsd === undefined) gap = 'A reply came without a count of its tokens';
  }

  if (maxCost < Infinity) requirePrices(ctx);
  if (maxTime) {
    limitTime(ctx, maxTime, () => {
      used.isTimeUp = true;
      ctx.agents.list().forEach(stopIfShort);
    });
  }

  ctx.on('agent/pre-step', gate, { prepend: true });
  // Again before the request, since a compaction in between may have used what was left.
  ctx.on('agent/request', gate, { prepend: true });
  ctx.on('usage/elsewhere', ({ steps, usage }) => {
    // One that was stopped for want of budget says last that its cost is unknown, which is no second cause.
    if (usage === UNCOUNTED && steps === 0 && shortage()) return;
    used.steps += steps;
    used.cost += usage?.costUsd ?? 0;
    if (usage && usage.costUsd === undefined) gap ??= 'A subagent did not report what it cost';
    // Any other agent finishes its calls, and stops before its next request.
    for (const agent of ctx.agents.list()) if (hasSubagents(ctx, agent)) stopIfShort(agent);
  });
  // Requests beside the conversation pass only here.
  ctx.on('llm/stream', (_, next) => {
    const cause = shortage();
    if (cause) throw new DshError('BUDGET', withAdvice(cause, ctx.agents.list()[0]));
    used.steps++;
    return metered(next(), count);
  });
}
