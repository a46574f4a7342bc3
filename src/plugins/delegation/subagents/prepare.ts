// Does all that can keep a child from starting, and gives it its settings. Those live in its own scope.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { reminder } from '../../../contracts/message.ts';
import type { SubagentProvider, SubagentRequest, SubagentResult } from '../../../contracts/subagents.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { joinSections } from '../../../util/text.ts';
import type { Child } from './child.ts';
import { reportMessage, ROLE, taskMessage } from './messages.ts';
import { ownRound } from './pace.ts';
import { SOURCE } from './records.ts';

/** Logs what a later activation needs to set the child up in the same way. */
function introduce({ llm }: Context, agent: Agent, request: SubagentRequest, isContinuable: boolean): void {
  const { provider, label, persona, toolFilter, depthLimit } = request;
  const { session, preset } = agent;
  // A preset of its own has chosen by now, within what a preset may choose.
  const choice = preset?.name === request.parent.preset?.name ? undefined : session.last('model/choice');
  const ofPreset = choice && choice.seq >= (session.header.seedLength ?? 0) ? choice.data : undefined;
  const own = request.model === undefined ? ofPreset : llm.resolve(request.model);
  const model = own && `${own.provider}/${own.model}`;
  const mode = isContinuable ? 'continuable' : 'one-shot';
  session.append('subagent/descriptor', { provider, mode, label, persona, toolFilter, depthLimit, model });
  agent.inject(reminder(SOURCE, ROLE));
}

async function equip({ llm }: Context, agent: Agent, parent: Agent): Promise<void> {
  const descriptor = agent.session.last('subagent/descriptor')?.data;
  const { mode, label = '', model, persona, toolFilter } = descriptor ?? {};
  const inherited = llm.select(parent.session);
  llm.choose(agent.session, model ? { ...llm.resolve(model), effort: inherited.effort } : inherited);
  await agent.ctx.plugin({
    name: 'subagent-settings',
    inject: ['tools', 'systemPrompt'],
    apply(ctx) {
      const { tools, systemPrompt } = ctx;
      // Delegating must not be a way round the limits on the parent's own tools.
      if (parent.preset ?? parent.parent) {
        tools.restrict({ allow: (parent.ctx.get('tools') ?? tools).list(parent).map(({ name }) => name) });
        ctx.on('tools/guard', (call) => parent.ctx.bail('tools/guard', call));
      }
      if (toolFilter) tools.restrict(toolFilter);
      if (persona) systemPrompt.section({ name: 'persona', order: 0, text: persona, literal: true });
      if (mode !== 'continuable') return;
      tools.register({
        name: 'report',
        description: 'Tell the agent that you work for something it needs before you finish.',
        parameters: v.object({ output: v.string() }),
        readOnly: true,
        execute({ output }) {
          parent.steer(reportMessage({ id: agent.id, label }, output));
          return 'Reported.';
        },
        presentCall: ({ output }) => ({ subject: 'Reported', body: { kind: 'text', text: output } }),
      });
    },
  });
}

function demandAnswer(agent: Agent, schema: unknown) {
  const structuredOutput = agent.ctx.get('structuredOutput');
  if (structuredOutput) return structuredOutput.demand(agent, schema);
  throw new DshError('UNSUPPORTED', 'A schema needs the row "structured-output", which is disabled.');
}

/** Gives the work itself. `id` is that of a stored child to continue. */
export async function prepare(
  ctx: Context,
  provider: SubagentProvider,
  child: Child,
  request: SubagentRequest,
  id?: string,
): Promise<() => Promise<SubagentResult>> {
  if (provider.run) return () => child.followOutside((run) => provider.run(request, run));
  const { signal } = child.stopping;
  await ownRound();
  signal.throwIfAborted();
  const opened = await provider.open(request, id);
  const { agent } = opened;
  const close = () => agent.dispose().then(() => opened.close?.());
  try {
    if (id === undefined) introduce(ctx, agent, request, child.isContinuable);
    await equip(ctx, agent, request.parent);
    const { outputSchema } = request;
    const demand = outputSchema === undefined ? undefined : await demandAnswer(agent, outputSchema);
    signal.throwIfAborted();
    Object.assign(child, { agent, id: agent.id });
    return async () => {
      agent.followup(taskMessage(request.prompt));
      const result = await child.follow(agent);
      const structured = demand?.value();
      return { ...result, structured, output: joinSections(result.output, (await close()) ?? '') };
    };
  } catch (error) {
    await close();
    throw error;
  }
}
