import type { Agent } from '../contracts/agent.ts';
import type { Context } from '../kernel/index.ts';

/** What a plugin keeps for each agent that needs it. It is closed when the agent ends or the plugin unloads. */
export function perAgent<T>(ctx: Context, open: (agent: Agent) => T, close: (own: T) => unknown) {
  const opened = new Map<Agent, T>();
  ctx.effect(() => () => Promise.all([...opened.values()].map(close)));

  function of(agent: Agent): T {
    const existing = opened.get(agent);
    if (existing) return existing;
    const own = open(agent);
    agent.ctx.effect(() => () => Promise.resolve(close(own)).finally(() => opened.delete(agent)));
    opened.set(agent, own);
    return own;
  }

  return { of, opened: opened as ReadonlyMap<Agent, T> };
}
