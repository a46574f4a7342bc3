// The adapter for chat completions: DeepSeek, and every server that is compatible with OpenAI's.
import {
  ModelError,
  type Chunk,
  type Endpoint,
  type FinishReason,
  type ModelCall,
} from '../../../contracts/llm.ts';
import type { Usage } from '../../../contracts/message.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { Blocks } from './blocks.ts';
import { encode } from './encode.ts';
import { usageOf, type WireChunk } from './wire.ts';

const INCOMPLETE = ['insufficient_system_resource', 'aborted', 'error'];

function finishOf(reason: string, hasCalls: boolean): FinishReason {
  if (reason === 'length') return 'max-tokens';
  if (reason === 'content_filter') return 'refused';
  return hasCalls ? 'tool-calls' : 'stop';
}

async function* stream(call: ModelCall, endpoint: Endpoint): AsyncGenerator<Chunk> {
  const { apiKey, label } = endpoint;
  const blocks = new Blocks();
  let reason: string | undefined;
  let usage: Usage | undefined;
  try {
    for await (const data of endpoint.events(
      '/chat/completions',
      apiKey ? { authorization: `Bearer ${apiKey}` } : {},
      call,
    )) {
      if (data.trim() === '[DONE]') {
        reason ??= 'stop';
        break;
      }
      if (data.trim() === '') continue;
      const chunk = tryParseJson(data) as WireChunk | undefined;
      // Skipping it could drop a piece of a command.
      if (!isRecord(chunk)) throw new ModelError('TRANSPORT', `${label} sent a damaged piece of its reply.`);
      const [choice] = chunk.choices ?? [];
      if (chunk.error || choice?.error) throw endpoint.failure(chunk.error ? chunk : choice);
      if (choice?.delta) for (const piece of blocks.take(choice.delta)) yield piece;
      if (chunk.usage) usage = usageOf(chunk.usage);
      reason = choice?.finish_reason || reason;
    }
  } catch (error) {
    // After the finish reason, a broken connection costs only the token counts.
    if (!reason || !(error instanceof ModelError) || error.code !== 'TRANSPORT') throw error;
  }
  if (!reason) throw new ModelError('TRANSPORT', `${label} ended the stream before the reply was finished.`);
  if (INCOMPLETE.includes(reason))
    throw new ModelError('SERVER', `${label} broke off its reply (${reason}).`);
  yield* blocks.end();
  if (usage) yield { type: 'usage', usage };
  yield { type: 'finish', reason: finishOf(reason, blocks.hasCalls) };
}

export default definePlugin({
  name: 'chat',
  inject: ['llm'],
  apply(ctx) {
    ctx.llm.registerAdapter('chat', { version: 1, encode, stream });
  },
});
