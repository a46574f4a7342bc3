// Joins the system prompt from its sections, and tells the model of facts as they change.
import memoizeOne from 'memoize-one';
import type { ToolSpec } from '../../../contracts/llm.ts';
import { reminder } from '../../../contracts/message.ts';
import type { PromptFact, PromptSection, SystemPrompt } from '../../../contracts/system-prompt.ts';
import type { Tool } from '../../../contracts/tools.ts';
import { definePlugin, perCaller, ScopedRegistry, type Context } from '../../../kernel/index.ts';
import { toldBy } from '../../../shared/told.ts';
import { DshError } from '../../../util/errors.ts';

const SOURCE = 'facts';
const GUIDANCE_ORDER = 100;

function fill({ name, text, literal }: PromptSection, variables: Map<string, string>): string {
  if (literal) return text;
  return text.replace(/\{\{\s*(\w+)\s*\}\}/g, (_, variable: string) => {
    const value = variables.get(variable);
    if (value !== undefined) return value;
    const known = [...variables.keys()].join(', ');
    throw new DshError(
      'UNKNOWN_VARIABLE',
      `The prompt section "${name}" uses {{${variable}}}. There are only: ${known}.`,
    );
  });
}

const guidanceOf = memoizeOne((tools: readonly Tool[], offered: readonly ToolSpec[]): PromptSection[] => {
  const listed = new Set(offered.map(({ name }) => name));
  return tools.flatMap(({ name, guidance }) =>
    guidance && listed.has(name) ? [{ name, order: GUIDANCE_ORDER, text: guidance, literal: true }] : [],
  );
});

const joined = memoizeOne(
  (
    sections: readonly PromptSection[],
    guidance: PromptSection[],
    model: string,
    provider: string,
    cwd: string,
  ) => {
    const all = [...sections, ...guidance].sort((a, b) => a.order - b.order);
    const complete = all.findLast((section) => section.complete);
    const variables = new Map(Object.entries({ model, provider, cwd }));
    const texts = (complete ? [complete] : all).map((section) => fill(section, variables).trim());
    return texts.filter(Boolean).join('\n\n').toWellFormed();
  },
);

export default definePlugin({
  name: 'system-prompt',
  inject: ['host'],
  apply(ctx) {
    const sections = new ScopedRegistry<PromptSection>('prompt section');
    const facts = new ScopedRegistry<PromptFact>('prompt fact');

    const assemble: SystemPrompt['assemble'] = (agent, { provider, model }) => {
      const tools = agent.ctx.get('tools');
      const guidance = tools ? guidanceOf(tools.list(agent), tools.specs(agent)) : [];
      return joined(sections.list(agent.ctx.scope), guidance, model, provider, ctx.host.workspace);
    };

    ctx.on('agent/pre-step', async ({ agent }, next) => {
      const entry = await next();
      if (entry.rejected !== undefined) return entry;
      // Once compaction has hidden a fact, it is told again.
      const told = toldBy(SOURCE, agent.session.deriveMessages());
      const changed: Record<string, string> = {};
      for (const fact of facts.list(agent.ctx.scope)) {
        const text = (await fact.text(agent)) ?? '';
        if (text !== (told.get(fact.name) ?? '')) changed[fact.name] = text;
      }
      const lines = Object.entries(changed).map(
        ([name, text]) => text || `What you were told of "${name}" no longer holds.`,
      );
      if (lines.length === 0) return entry;
      return { messages: [reminder(SOURCE, lines.join('\n'), { data: changed }), ...entry.messages] };
    });

    const viewFor = (caller: Context): SystemPrompt => ({
      section: (section) => sections.add(caller, section.name, section),
      fact: (fact) => facts.add(caller, fact.name, fact),
      assemble,
    });
    ctx.provide('systemPrompt', perCaller(viewFor));
  },
});
