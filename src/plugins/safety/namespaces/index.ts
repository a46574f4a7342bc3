import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'namespaces',
  inject: ['host'],
  apply(ctx) {
    const { host } = ctx;
    ctx.provide('namespaces', {
      open: async (caches = [], sessionId) =>
        (await import('./keeper.ts')).openNamespaces(host, caches, sessionId),
    });
    ctx.on('session/deleted', async ({ id }) => (await import('./kept-tmp.ts')).dropKeptTmp(host, id));
  },
});
