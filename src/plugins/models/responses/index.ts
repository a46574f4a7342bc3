// The adapter for OpenAI's Responses.
import { definePlugin } from '../../../kernel/index.ts';
import { encoderFor } from '../../../shared/wire/body.ts';
import { format } from './encode.ts';

export default definePlugin({
  name: 'responses',
  inject: ['llm'],
  apply(ctx) {
    ctx.llm.registerAdapter('responses', {
      version: 1,
      encode: encoderFor(format, ctx),
      async *stream(call, endpoint) {
        yield* (await import('./reader.ts')).stream(call, endpoint);
      },
    });
  },
});
