// What features share that start turns of their own, and so belong only to an agent that works for a person.
import type { Agent } from '../contracts/agent.ts';
import type { StatusItem } from '../contracts/interact.ts';
import type { Context, Dispose } from '../kernel/index.ts';
import { memoized } from '../util/memo.ts';

export function withholdFromSubagents(ctx: Context, tools: readonly { name: string }[]): void {
  const deny = tools.map(({ name }) => name);
  ctx.on('agent/session-start', (agent) => {
    if (agent.parent) agent.ctx.get('tools')?.restrict({ deny });
  });
}

/** Gives each agent one helper, made on first use. It attaches until the agent or the plugin ends. */
export function attachedPerAgent<Helper extends { attach(): (() => unknown)[] }>(
  ctx: Context,
  make: (agent: Agent) => Promise<Helper>,
): (agent: Agent) => Promise<Helper> {
  return memoized(async (agent: Agent) => {
    const helper = await make(agent);
    const detach = ctx.effect(() => helper.attach());
    agent.ctx.effect(() => detach);
    return helper;
  });
}

/** Gives the way to set one item of the status line, or to take it away. */
export function statusSlot(ctx: Context, id: string): (item?: StatusItem) => void {
  let hide: Dispose | undefined;
  return (item) => {
    void hide?.();
    hide = item && ctx.get('interact')?.status(id, item);
  };
}

/** Takes back what the plugin `name` has queued and no step has taken, as a crash or a fork leaves behind. */
export function withdrawFrom(agent: Agent, name: string): void {
  for (const { id, source } of agent.inbox['next-turn'])
    if (source.kind === 'context' && source.name === name) agent.withdraw(id);
}
