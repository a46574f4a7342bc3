// The `subagents` service. Until a child is wanted, it only keeps the providers and follows the log.
import * as v from 'valibot';
import type { SubagentProvider, Subagents } from '../../../contracts/subagents.ts';
import { definePlugin, perCaller, ScopedRegistry } from '../../../kernel/index.ts';
import { workLine } from '../../../shared/subagent-tool.ts';
import { count } from '../../../util/numbers.ts';
import type { Nursery } from './nursery.ts';
import { followRecords, senderOf } from './records.ts';

export default definePlugin({
  name: 'subagents',
  inject: ['host', 'sessions', 'sessionStore', 'llm'],
  Config: v.strictObject({ maxDepth: count(3), maxLive: count(128) }),
  apply(ctx, limits) {
    const providers = new ScopedRegistry<SubagentProvider>('subagent provider');
    const recordsOf = followRecords(ctx);
    const recovery = async () => (await import('./recover.ts')).recovery(ctx, providers);
    let nursery: Nursery | undefined;
    async function load(): Promise<Nursery> {
      // A reply that asks for a crowd has already kept the keys waiting, and they are read between two rounds.
      if (!nursery) await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
      const { createNursery } = await import('./nursery.ts');
      return (nursery ??= createNursery(ctx, providers, limits));
    }

    ctx.on('agent/session-start', async (agent) => {
      for (const record of recordsOf(agent))
        if (record.owesOutcome || !record.hasEnded) await (await recovery()).recover(agent, record);
    });
    // What a rewind has taken out of the conversation must not come back through the inbox.
    ctx.on('agent/pre-step', (step, next) => {
      if (!step.messages.some(senderOf)) return next();
      const rewound = new Set<unknown>(
        recordsOf(step.agent).flatMap(({ id, isRewound }) => (isRewound ? id : [])),
      );
      return next({ ...step, messages: step.messages.filter((message) => !rewound.has(senderOf(message))) });
    });
    ctx.on('work/list', (agent, work) => {
      for (const child of nursery?.live(agent) ?? []) work.push(workLine(child));
    });
    ctx.provide(
      'subagents',
      perCaller<Subagents>((caller) => ({
        registerProvider: (provider) => providers.add(caller, provider.name, provider),
        run: async (request, signal, onChange) =>
          (await (await load()).launch(request, { signal, onChange, isContinuable: false })).done,
        start: async (request, signal) =>
          (await (await load()).launch(request, { signal, isContinuable: true })).id,
        send: async (...letter) => (await load()).send(...letter),
        live: (ancestor) => nursery?.live(ancestor) ?? [],
        children: (parent) => recordsOf(parent).filter(({ continuable }) => continuable),
        storedResult: async (parent, start) => (await recovery()).storedResult(parent, start),
      })),
    );
  },
});
