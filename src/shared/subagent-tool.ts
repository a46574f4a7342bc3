// What the tools that start a subagent have in common.
import * as v from 'valibot';
import type { Card } from '../contracts/card.ts';
import { answerOf, type Subagent, type SubagentRequest } from '../contracts/subagents.ts';
import { defineTool, type ToolGroup, type ToolRun } from '../contracts/tools.ts';
import type { Work } from '../contracts/work.ts';
import type { Context } from '../kernel/index.ts';
import { plural } from '../util/text.ts';

export const AGENT_TOOLS: ToolGroup = {
  name: 'agents',
  summary: 'fork yourself; message, list or interrupt subagents',
};

export const ENDINGS = { completed: 'finished', aborted: 'stopped', error: 'failed' };

const LABEL_LENGTH = 80;

export const taskFields = {
  description: v.pipe(v.string(), v.description('3-5 words')),
  prompt: v.pipe(v.string(), v.nonEmpty()),
};

export const labelOf = (description: string): string =>
  description.replace(/\s+/g, ' ').trim().slice(0, LABEL_LENGTH).toWellFormed();

export const subagentCard = (description: string): Card => ({
  verb: 'Subagent',
  subject: `"${labelOf(description)}"`,
});

export const answerCard = (text: string, isInBackground: boolean): Partial<Card> =>
  isInBackground ? { detail: 'in the background' } : { body: { kind: 'text', text } };

export function workLine(child: Subagent): Work {
  const { id, label, steps, startedAt, activity, callId, parent, usage } = child;
  const card = { ...subagentCard(label), detail: plural(steps, 'step') };
  const depth = parent.session.header.delegationDepth;
  return { id, card, startedAt, activity, usage, depth, callId: parent.parent ? undefined : callId };
}

export async function runInForeground(ctx: Context, request: SubagentRequest, run: ToolRun): Promise<string> {
  return answerOf(await ctx.subagents.run({ ...request, callId: run.callId }, run.signal));
}

export const oneShotName = (provider: string): string => `subagent_${provider.replaceAll('-', '_')}`;

/** The tool `subagent_<provider>`, for a child that does one task. `ctx` has `subagents` injected. */
export const oneShotTool = (ctx: Context, provider: string, description: string) =>
  defineTool({
    name: oneShotName(provider),
    description,
    group: AGENT_TOOLS,
    variantOf: 'subagent',
    parameters: v.object({ ...taskFields, run_in_background: v.optional(v.boolean(), false) }),
    isConcurrencySafe: () => true,
    async execute(args, run) {
      const { agent: parent, grants } = run;
      const request = { parent, grants, provider, label: labelOf(args.description), prompt: args.prompt };
      if (!args.run_in_background) return runInForeground(ctx, request, run);
      return (await import('./subagent-job.ts')).runAsJob(ctx, request);
    },
    presentCall: (args) => subagentCard(args.description),
    presentResult: (text, args) => answerCard(text, args.run_in_background),
  });
