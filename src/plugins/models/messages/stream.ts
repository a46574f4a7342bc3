// Reads a Messages stream.
import type { MessagesDialect } from '../../../contracts/dialects.ts';
import type { Chunk, Endpoint, FinishReason, ModelCall } from '../../../contracts/llm.ts';
import type { Usage } from '../../../contracts/message.ts';
import {
  bearer,
  brokenOff,
  cutOff,
  hasSoundCounts,
  isBrokenConnection,
  parseEvent,
  type Loose,
} from '../../../shared/wire/stream.ts';
import { Blocks, type BlockEvent } from './blocks.ts';

interface WireUsage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  output_tokens_details?: { thinking_tokens?: number };
}

type WireEvent = BlockEvent &
  Loose<{
    message: Loose<{ usage: Loose<WireUsage> }>;
    delta: Loose<{ stop_reason: string }>;
    usage: Loose<WireUsage>;
    error: unknown;
  }>;

const STOPPED: Partial<Record<string, FinishReason>> = {
  max_tokens: 'max-tokens',
  model_context_window_exceeded: 'max-tokens',
  refusal: 'refused',
};
const INCOMPLETE = ['pause_turn', 'schema_enforcement_failed'];

function headersFor(call: ModelCall, endpoint: Endpoint): Record<string, string> {
  const dialect: MessagesDialect = call.header.adapterDefaults ?? {};
  const key = dialect.bearer || !endpoint.apiKey ? bearer(endpoint) : { 'x-api-key': endpoint.apiKey };
  return { 'anthropic-version': '2023-06-01', ...key };
}

/** On this wire, `input_tokens` leaves out what the cache held or took. */
function usageOf(usage: WireUsage): Usage {
  const { cache_read_input_tokens: cacheReadTokens, cache_creation_input_tokens: cacheWriteTokens } = usage;
  return {
    inputTokens: (usage.input_tokens ?? 0) + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0),
    outputTokens: usage.output_tokens ?? 0,
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens: usage.output_tokens_details?.thinking_tokens,
  };
}

export async function* stream(call: ModelCall, endpoint: Endpoint): AsyncGenerator<Chunk> {
  const blocks = new Blocks(endpoint);
  let reason: string | undefined;
  let usage: WireUsage | undefined;
  try {
    for await (const data of endpoint.events('/messages', headersFor(call, endpoint), call)) {
      const event: WireEvent = parseEvent(data, endpoint);
      if (event.type === 'error' || event.error) throw endpoint.failure(event);
      for (const chunk of blocks.take(event)) yield chunk;
      const counts = Object.entries(event.usage ?? event.message?.usage ?? {}).filter(
        ([, count]) => count !== null,
      );
      if (counts.length > 0) usage = { ...usage, ...Object.fromEntries(counts) };
      reason = event.delta?.stop_reason ?? reason;
      if (event.type !== 'message_stop') continue;
      reason ??= 'end_turn';
      break;
    }
  } catch (error) {
    // The event with the stop reason also has the last token counts, so nothing is lost after it.
    if (!reason || !isBrokenConnection(error)) throw error;
  }
  if (!reason) throw cutOff(endpoint);
  if (INCOMPLETE.includes(reason)) throw brokenOff(endpoint, reason);
  if (usage && hasSoundCounts(usage)) yield { type: 'usage', usage: usageOf(usage) };
  yield { type: 'finish', reason: STOPPED[reason] ?? (blocks.hasCalls ? 'tool-calls' : 'stop') };
}
