// Goals: an objective that the agent keeps working on, round after round, without being asked again.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { attachedPerAgent, withholdFromSubagents } from '../../../shared/root-agents.ts';
import { goalFold, goalIn } from './state.ts';
import { goalTools, Rounds } from './tools.ts';

export default definePlugin({
  name: 'goals',
  inject: ['sessions', 'tools', 'commands', 'systemPrompt'],
  Config: v.strictObject({ maxRounds: v.optional(Rounds, 256) }),
  apply(ctx, { maxRounds }) {
    const stateOf = ctx.sessions.fold(goalFold);
    const keeperOf = attachedPerAgent(ctx, async (agent) => {
      const { GoalKeeper } = await import('./keeper.ts');
      return new GoalKeeper(ctx, agent, () => stateOf(agent.session), maxRounds);
    });
    const hasGoal = ({ parent, session }: Agent) => !parent && goalIn(stateOf(session)) !== undefined;

    const tools = goalTools(keeperOf);
    for (const tool of tools) ctx.tools.register(tool);
    withholdFromSubagents(ctx, tools);

    // A fact is told again once compaction has hidden it.
    ctx.systemPrompt.fact({
      name: 'goal',
      text: async (agent) => (hasGoal(agent) ? (await keeperOf(agent)).fact() : undefined),
    });

    ctx.on('agent/session-start', async (agent) => {
      if (!agent.parent && agent.session.last('goal/change')) (await keeperOf(agent)).greet();
    });

    ctx.commands.register({
      name: 'goal',
      usage: '[objective | edit | pause | resume | clear]',
      description: 'Keep working until an objective is met',
      unlogged: true,
      async run({ agent, args }) {
        const { runGoalCommand } = await import('./command.ts');
        return runGoalCommand(ctx, agent, await keeperOf(agent), args);
      },
    });
  },
});
