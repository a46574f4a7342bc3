// Joins the system prompt from its sections, and tells the model of facts as they change.
import type { Agent } from '../../../contracts/agent.ts';
import { reminder } from '../../../contracts/message.ts';
import type { PromptFact, PromptSection, SystemPrompt } from '../../../contracts/system-prompt.ts';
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

export default definePlugin({
  name: 'system-prompt',
  inject: ['host'],
  apply(ctx) {
    const sections = new ScopedRegistry<PromptSection>('prompt section');
    const facts = new ScopedRegistry<PromptFact>('prompt fact');

    function guidanceFor(agent: Agent): PromptSection[] {
      const tools = agent.ctx.get('tools');
      const listed = new Set(tools?.specs(agent).map(({ name }) => name));
      return (tools?.list(agent) ?? []).flatMap(({ name, guidance }) =>
        guidance && listed.has(name) ? [{ name, order: GUIDANCE_ORDER, text: guidance, literal: true }] : [],
      );
    }

    const assemble: SystemPrompt['assemble'] = (agent, { provider, model }) => {
      const all = [...sections.list(agent.ctx.scope), ...guidanceFor(agent)].sort(
        (a, b) => a.order - b.order,
      );
      const complete = all.findLast((section) => section.complete);
      const variables = new Map(Object.entries({ model, provider, cwd: ctx.host.workspace }));
      const texts = (complete ? [complete] : all).map((section) => fill(section, variables).trim());
      return texts.filter(Boolean).join('\n\n').toWellFormed();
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
