// The adapter for chat completions: DeepSeek, and every server that is compatible with OpenAI's.
import { definePlugin } from '../../../kernel/index.ts';
import { encoderFor } from '../../../shared/wire/body.ts';
import { firstFormat, format } from './encode.ts';
import { ChatReader } from './reader.ts';

export default definePlugin({
  name: 'chat',
  inject: ['llm'],
  apply(ctx) {
    ctx.llm.registerAdapter('chat', {
      version: 2,
      encode: encoderFor(format, ctx),
      earlier: { 1: encoderFor(firstFormat, ctx) },
      stream: (call, endpoint) => new ChatReader(call, endpoint).read('chat', '/chat/completions'),
    });
  },
});
