// The adapter for chat completions: DeepSeek, and every server that is compatible with OpenAI's.
import type { Chunk, Endpoint, FinishReason, ModelCall } from '../../../contracts/llm.ts';
import type { Usage } from '../../../contracts/message.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { encoderFor } from '../../../shared/wire/body.ts';
import {
  bearer,
  brokenOff,
  cutOff,
  hasSoundCounts,
  isBrokenConnection,
  isDone,
  parseEvent,
} from '../../../shared/wire/stream.ts';
import { Blocks } from './blocks.ts';
import { firstFormat, format } from './encode.ts';
import { usageOf, type WireChunk } from './wire.ts';

const INCOMPLETE = ['insufficient_system_resource', 'aborted', 'error'];

function finishOf(reason: string, hasCalls: boolean): FinishReason {
  if (reason === 'length') return 'max-tokens';
  if (reason === 'content_filter') return 'refused';
  return hasCalls ? 'tool-calls' : 'stop';
}

async function* stream(call: ModelCall, endpoint: Endpoint): AsyncGenerator<Chunk> {
  const blocks = new Blocks();
  let reason: string | undefined;
  let usage: Usage | undefined;
  try {
    for await (const data of endpoint.events('/chat/completions', bearer(endpoint), call)) {
      if (isDone(data)) {
        reason ??= 'stop';
        break;
      }
      const chunk: WireChunk = parseEvent(data, endpoint);
      const [choice] = chunk.choices ?? [];
      if (chunk.error || choice?.error) throw endpoint.failure(chunk.error ? chunk : choice);
      if (choice?.delta) for (const piece of blocks.take(choice.delta)) yield piece;
      if (chunk.usage) usage = hasSoundCounts(chunk.usage) ? usageOf(chunk.usage) : undefined;
      reason = choice?.finish_reason || reason;
    }
  } catch (error) {
    // After the finish reason, a broken connection costs only the token counts.
    if (!reason || !isBrokenConnection(error)) throw error;
  }
  if (!reason) throw cutOff(endpoint);
  if (INCOMPLETE.includes(reason)) throw brokenOff(endpoint, reason);
  yield* blocks.end();
  if (usage) yield { type: 'usage', usage };
  yield { type: 'finish', reason: finishOf(reason, blocks.hasCalls) };
}

export default definePlugin({
  name: 'chat',
  inject: ['llm'],
  apply(ctx) {
    ctx.llm.registerAdapter('chat', {
      version: 2,
      encode: encoderFor(format, ctx),
      earlier: { 1: encoderFor(firstFormat, ctx) },
      stream,
    });
  },
});
