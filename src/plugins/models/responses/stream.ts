// Reads a Responses stream. Deltas are for showing progress, and an item's `done` event has the whole of it.
import {
  ModelError,
  type Chunk,
  type Endpoint,
  type FinishReason,
  type ModelCall,
} from '../../../contracts/llm.ts';
import type { Usage } from '../../../contracts/message.ts';
import {
  bearer,
  brokenOff,
  cutOff,
  hasSoundCounts,
  parseEvent,
  type Loose,
} from '../../../shared/wire/stream.ts';
import { Items, type WireItem } from './items.ts';

type WireUsage = Loose<{
  input_tokens: number;
  output_tokens: number;
  input_tokens_details: Loose<{ cached_tokens: number; cache_write_tokens: number }>;
  output_tokens_details: Loose<{ reasoning_tokens: number }>;
}>;

type WireEvent = Loose<{
  type: string;
  output_index: number;
  item_id: string;
  item: WireItem;
  delta: string;
  summary_index: number;
  error: unknown;
  response: Loose<{
    usage: WireUsage;
    error: unknown;
    incomplete_details: Loose<{ reason: string }>;
  }>;
}>;

const usageOf = (usage: WireUsage): Usage => ({
  inputTokens: usage.input_tokens ?? 0,
  outputTokens: usage.output_tokens ?? 0,
  cacheReadTokens: usage.input_tokens_details?.cached_tokens ?? undefined,
  cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? undefined,
  reasoningTokens: usage.output_tokens_details?.reasoning_tokens ?? undefined,
});

function* chunksOf(event: WireEvent, items: Items): Generator<Chunk> {
  const { type, item, output_index: position, item_id: id, delta } = event;
  switch (type) {
    case 'response.output_item.added':
      if (item) yield* items.start(item, position);
      break;
    case 'response.output_item.done':
      if (item) yield* items.finish(item, position);
      break;
    case 'response.reasoning_summary_part.added':
      if (event.summary_index) yield* items.extend('reasoning', '\n\n', id, position);
      break;
    case 'response.reasoning_summary_text.delta':
    case 'response.reasoning_text.delta':
      yield* items.extend('reasoning', delta, id, position);
      break;
    case 'response.output_text.delta':
    case 'response.refusal.delta':
      yield* items.extend('text', delta, id, position);
      break;
    case 'response.function_call_arguments.delta':
      yield* items.extend('tool-call', delta, id, position);
  }
}

function finishOf(
  { type, response }: WireEvent,
  call: ModelCall,
  endpoint: Endpoint,
): FinishReason | undefined {
  const reason = response?.incomplete_details?.reason;
  if (reason === 'content_filter') return 'refused';
  // llama.cpp calls a reply complete even when the limit has cut it.
  const isAtLimit = (response?.usage?.output_tokens ?? 0) >= (call.header.config.maxTokens ?? Infinity);
  if (reason === 'max_output_tokens' || isAtLimit) return 'max-tokens';
  if (type === 'response.incomplete') throw brokenOff(endpoint, reason ?? 'incomplete');
  return undefined;
}

async function* read(call: ModelCall, endpoint: Endpoint): AsyncGenerator<Chunk> {
  const items = new Items(endpoint);
  for await (const data of endpoint.events('/responses', bearer(endpoint), call)) {
    const event: WireEvent = parseEvent(data, endpoint);
    const { type, response } = event;
    if (type === 'error' || event.error) throw endpoint.failure(event);
    if (type === 'response.failed')
      throw response?.error ? endpoint.failure({ error: response.error }) : brokenOff(endpoint, 'failed');
    for (const chunk of chunksOf(event, items)) yield chunk;
    if (type !== 'response.completed' && type !== 'response.incomplete') continue;
    if (response && !hasSoundCounts(response.usage)) response.usage = undefined;
    const stopped = finishOf(event, call, endpoint);
    if (response?.usage) yield { type: 'usage', usage: usageOf(response.usage) };
    yield { type: 'finish', reason: stopped ?? (items.hasCalls ? 'tool-calls' : 'stop') };
    return;
  }
  throw cutOff(endpoint);
}

export async function* stream(call: ModelCall, endpoint: Endpoint): AsyncGenerator<Chunk> {
  try {
    yield* read(call, endpoint);
  } catch (error) {
    if (!(error instanceof ModelError) || !error.message.includes('to generate reasoning summaries'))
      throw error;
    const setting = `providers.${call.header.config.provider}.adapterDefaults.summaries`;
    throw new ModelError(error.code, `${error.message} Or set ${setting} to false in config.`);
  }
}
