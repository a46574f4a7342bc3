// The adapter for Anthropic's Messages.
import { definePlugin } from '../../../kernel/index.ts';
import { encoderFor } from '../../../shared/wire/body.ts';
import { format } from './encode.ts';

export default definePlugin({
  name: 'messages',
  inject: ['llm'],
  apply(ctx) {
    ctx.llm.registerAdapter('messages', {
      version: 1,
      encode: encoderFor(format, ctx),
      async *stream(call, endpoint) {
        const { MessagesReader } = await import('./reader.ts');
        yield* new MessagesReader(call, endpoint).read('messages', '/messages');
      },
    });
  },
});
