import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'recall',
  inject: ['tools'],
  apply(ctx) {
    ctx.tools.register({
      name: 'recall',
      description:
        'Search what compaction or pruning hid in this session. The query is words, or "#ID" to read one message.',
      parameters: v.object({ query: v.pipe(v.string(), v.trim(), v.minLength(1), v.maxLength(500)) }),
      isConcurrencySafe: () => true,
      presentCall: ({ query }) => ({ verb: 'Recalled', subject: JSON.stringify(query), quiet: true }),
      execute: async ({ query }, { agent }) => (await import('./search.ts')).recall(agent.session, query),
    });
  },
});
