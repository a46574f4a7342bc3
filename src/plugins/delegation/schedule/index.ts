// Schedules: reminders that wake the agent while its session is open.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { attachedPerAgent, withholdFromSubagents } from '../../../shared/root-agents.ts';
import { scheduleFold } from './state.ts';
import { scheduleTools } from './tools.ts';

export default definePlugin({
  name: 'schedule',
  inject: ['sessions', 'tools', 'commands'],
  Config: v.strictObject({
    /** Delivers only what was due when the session opened. */
    oneShot: v.optional(v.boolean(), false),
  }),
  apply(ctx, { oneShot }) {
    const stateOf = ctx.sessions.fold(scheduleFold);
    const keeperOf = attachedPerAgent(ctx, async (agent) => {
      const { keepSchedule } = await import('./keeper.ts');
      return keepSchedule(ctx, agent, () => stateOf(agent.session), oneShot);
    });

    const tools = scheduleTools(keeperOf);
    for (const tool of tools) ctx.tools.register(tool);
    withholdFromSubagents(ctx, tools);

    ctx.on('agent/session-start', async (agent) => {
      if (!agent.parent && agent.session.last('schedule/create')) (await keeperOf(agent)).catchUp();
    });

    ctx.commands.register({
      name: 'schedule',
      usage: '[delete id]',
      description: "See and delete this session's reminders",
      unlogged: true,
      async run(call) {
        const { runScheduleCommand } = await import('./command.ts');
        return runScheduleCommand(ctx, await keeperOf(call.agent), call);
      },
    });
  },
});
