// `@path` attaches a file, a range of its lines, a picture or the names in a folder.
import type { MentionSource } from '../../../contracts/mentions.ts';
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'file-mentions',
  inject: ['host', 'mentions', 'fs', 'tools'],
  apply(ctx) {
    let finder: Promise<MentionSource['suggest']> | undefined;
    function openFinder() {
      const unloading = new AbortController();
      ctx.effect(() => () => unloading.abort());
      return import('./finder.ts').then(({ fileFinder }) => fileFinder(ctx.host, unloading.signal));
    }
    ctx.mentions.register({
      name: 'files',
      async suggest(query, limit, signal) {
        return (await (finder ??= openFinder()))(query, limit, signal);
      },
      attach: async (text, agent, signal) => (await import('./attach.ts')).attach(ctx, text, agent, signal),
    });
  },
});
