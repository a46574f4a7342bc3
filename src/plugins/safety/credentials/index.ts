import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'credentials',
  inject: ['host'],
  apply(ctx) {
    // A pasted key often brings a space or a line ending along.
    ctx.provide('credentials', { resolve: (name) => ctx.host.env(name)?.trim() || undefined });
  },
});
