// Turns a session into a document, for `dsh sessions` and `/export`.
import { definePlugin } from '../../../kernel/index.ts';

const exportCommand = definePlugin({
  name: 'export-command',
  inject: ['commands'],
  apply(ctx) {
    ctx.commands.register({
      name: 'export',
      usage: '[file]',
      description: 'Save this session as Markdown, or as an .html or .jsonl file',
      unlogged: true,
      run: async (call) => (await import('./save.ts')).saveExport(ctx, call),
    });
  },
});

export default definePlugin({
  name: 'session-export',
  inject: ['host', 'sessionStore'],
  apply(ctx) {
    ctx.provide('sessionExport', {
      async *render(id, format) {
        yield* (await import('./render.ts')).render(ctx.sessionStore, id, format);
      },
    });
    ctx.plugin(exportCommand);
  },
});
