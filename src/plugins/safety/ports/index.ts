// Forwards a session's servers to the host's loopback, and carries out the grant `port(N)`.
import { definePlugin } from '../../../kernel/index.ts';
import type { Forwarder } from './forwarder.ts';

export default definePlugin({
  name: 'ports',
  inject: ['host'],
  apply(ctx) {
    if (process.platform !== 'linux') return;
    let forwarder: Forwarder | undefined;
    ctx.on('sandbox/starting', async (start) => {
      const { Forwarder } = await import('./forwarder.ts');
      await (forwarder ??= new Forwarder(ctx)).prepare(start);
    });
    ctx.on('tools/execute', (_call, next) => {
      forwarder?.wake();
      return next();
    });
    ctx.on('tools/result', () => forwarder?.wake());
    ctx.effect(() => () => forwarder?.close());
  },
});
