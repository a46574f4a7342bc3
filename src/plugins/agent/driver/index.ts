// Each agent is a child plugin in a scope of its own, so a failed start and a disposal both undo everything.
import type { Agent } from '../../../contracts/agent.ts';
import { definePlugin, Scope, type Context } from '../../../kernel/index.ts';
import { DrivenAgent } from './agent.ts';
import { inboxFold } from './inbox.ts';

export default definePlugin({
  name: 'agents',
  inject: ['sessions', 'agentLoop'],
  apply(ctx) {
    const inboxOf = ctx.sessions.fold(inboxFold);
    const agents = new Set<Agent>();

    async function start(sessionId?: string): Promise<Agent> {
      let agent: DrivenAgent | undefined;
      async function setUp(own: Context) {
        const session = sessionId === undefined ? own.sessions.create() : own.sessions.open(sessionId);
        const started = (agent = new DrivenAgent(own, session, ctx.agentLoop, inboxOf));
        agents.add(started);
        own.effect(() => () => started.stop().finally(() => agents.delete(started)));
        // Work stops as soon as unloading begins, before the effects that it relies on are undone.
        own.on(
          'kernel/state',
          (fiber) => void (fiber === own.fiber && fiber.state === 'unloading' && started.stop()),
        );
        await own.parallel('agent/session-start', started, sessionId === undefined ? 'new' : 'resume');
      }
      const fiber = ctx.within(new Scope('agent', ctx.scope)).plugin(setUp, undefined, { name: 'agent' });
      try {
        await fiber;
      } catch (error) {
        await fiber.dispose();
        throw error instanceof AggregateError ? error.errors[0] : error;
      }
      if (!agent) throw new Error('The agent was disposed before it started.');
      return agent;
    }

    ctx.provide('agents', { create: () => start(), resume: start, list: () => [...agents] });
  },
});
