import { definePlugin } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';

export default definePlugin({
  name: 'namespaces',
  inject: ['host'],
  apply(ctx) {
    const { host } = ctx;
    ctx.provide('namespaces', {
      open: async (caches = [], sessionId) =>
        (await import('./keeper.ts')).openNamespaces(host, caches, sessionId, (text) => warnUser(ctx, text)),
    });
    ctx.on('session/deleted', async ({ id }) => (await import('./kept-tmp.ts')).dropKeptTmp(host, id));
  },
});
