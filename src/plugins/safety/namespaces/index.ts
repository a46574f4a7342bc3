import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'namespaces',
  inject: ['host'],
  apply(ctx) {
    const { host } = ctx;
    ctx.provide('namespaces', {
      open: async (caches = []) => (await import('./keeper.ts')).openNamespaces(host, caches),
    });
  },
});
