// Turns the events of a Responses stream into chunks. Deltas are for showing progress, and an item's `done` event has
// the whole of it. Servers tell items apart by position, by id or by neither.
import { ModelError, type Chunk, type Endpoint, type ModelCall } from '../../../contracts/llm.ts';
import type { AssistantBlock, Usage } from '../../../contracts/message.ts';
import { hasSoundCounts, ReplyReader, type Loose } from '../../../shared/wire/reader.ts';
import { canonicalJson, tryParseJson, type JsonObject } from '../../../util/json.ts';

type WirePart = Loose<{ type: string; text: string; refusal: string }>;

type WireItem = Loose<{
  type: string;
  id: string;
  call_id: string;
  name: string;
  arguments: string;
  phase: string;
  content: WirePart[];
  summary: WirePart[];
  encrypted_content: string;
}>;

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
  response: Loose<{
    output: WireItem[];
    usage: WireUsage;
    error: unknown;
    incomplete_details: Loose<{ reason: string }>;
  }>;
}>;

type Kind = AssistantBlock['type'];
type Maybe<T> = T | null | undefined;

interface OpenItem {
  index: number;
  kind: Kind;
  position: Maybe<number>;
  ids: Maybe<string>[];
  text: string;
}

const KINDS: Partial<Record<string, Kind>> = {
  message: 'text',
  reasoning: 'reasoning',
  function_call: 'tool-call',
};

const DELTAS: Partial<Record<string, Kind>> = {
  'response.reasoning_summary_text.delta': 'reasoning',
  'response.reasoning_text.delta': 'reasoning',
  'response.output_text.delta': 'text',
  'response.refusal.delta': 'text',
  'response.function_call_arguments.delta': 'tool-call',
};

const textsOf = (parts: Maybe<WirePart[]>) => (parts ?? []).map(({ text, refusal }) => text ?? refusal ?? '');

/** A gateway may space the whole of a call otherwise than its pieces. */
const isSameJson = (a: string, b: string) =>
  canonicalJson(tryParseJson(a)) === canonicalJson(tryParseJson(b));

function wholeText(item: WireItem, kind: Kind): string {
  if (kind === 'tool-call') return item.arguments ?? '';
  return textsOf(item.summary).join('\n\n') || textsOf(item.content).join('');
}

function replayOf({ id, phase, summary, content, encrypted_content }: WireItem, kind: Kind): JsonObject {
  if (kind !== 'reasoning') return { id: id ?? undefined, phase: phase ?? undefined };
  // Without the encrypted part it is never sent back, and the block has the text already.
  if (!encrypted_content) return {};
  return { id, summary: summary ?? [], content: content?.length ? content : undefined, encrypted_content };
}

class ResponsesReader extends ReplyReader<WireEvent, WireUsage> {
  readonly #all: OpenItem[] = [];

  protected *take(event: WireEvent): Generator<Chunk> {
    const { type, item, output_index: position, item_id: id, response } = event;
    const kind = item ? KINDS[item.type ?? ''] : DELTAS[type ?? ''];
    if (kind && !item) yield* this.#extend(kind, event.delta, id, position);
    else if (kind && item && type === 'response.output_item.added') yield* this.#open(kind, item, position);
    else if (item && type === 'response.output_item.done') yield* this.#finish(item, position);
    else if (type === 'response.reasoning_summary_part.added' && event.summary_index)
      yield* this.#extend('reasoning', '\n\n', id, position);
    else if (type === 'response.failed')
      throw response?.error ? this.endpoint.failure({ error: response.error }) : this.brokenOff('failed');
    else if (type === 'response.completed' || type === 'response.incomplete') yield* this.#conclude(event);
  }

  protected usageOf(usage: WireUsage): Usage {
    return {
      inputTokens: usage.input_tokens ?? 0,
      outputTokens: usage.output_tokens ?? 0,
      cacheReadTokens: usage.input_tokens_details?.cached_tokens ?? undefined,
      cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? undefined,
      reasoningTokens: usage.output_tokens_details?.reasoning_tokens ?? undefined,
    };
  }

  *#conclude({ type, response }: WireEvent): Generator<Chunk> {
    const { output, usage, incomplete_details: details } = response ?? {};
    // A gateway may send no item before this.
    if (this.#all.length === 0)
      for (const [at, item] of (output ?? []).entries()) yield* this.#finish(item, at);
    // llama.cpp calls a reply complete even when the limit has cut it.
    const { maxTokens = Infinity } = this.call.header.config;
    const isAtLimit = hasSoundCounts(usage) && (usage?.output_tokens ?? 0) >= maxTokens;
    if (details?.reason === 'content_filter') this.reason = details.reason;
    else if (details?.reason === 'max_output_tokens' || isAtLimit) this.reason = 'max_output_tokens';
    else if (type === 'response.incomplete') throw this.brokenOff(details?.reason ?? 'incomplete');
    else this.reason = 'completed';
    this.counts = usage;
    this.isOver = true;
  }

  *#extend(kind: Kind, text: Maybe<string>, id: Maybe<string>, position: Maybe<number>): Generator<Chunk> {
    const known = this.#find(kind, id, position);
    // Arguments that belong to no call yet come again with their item.
    if (known || kind !== 'tool-call')
      yield* this.#add(known ?? (yield* this.#open(kind, { id }, position)), text);
  }

  *#finish(item: WireItem, position: Maybe<number>): Generator<Chunk> {
    const kind = KINDS[item.type ?? ''];
    if (!kind) return;
    const open =
      this.#find(kind, item.call_id ?? item.id, position) ?? (yield* this.#open(kind, item, position));
    const whole = wholeText(item, kind);
    if (whole.startsWith(open.text)) yield* this.#add(open, whole.slice(open.text.length));
    else if (kind === 'tool-call' && whole && !isSameJson(whole, open.text))
      throw this.brokenOff('a call changed on the way');
    yield {
      type: 'block-end',
      index: open.index,
      name: item.name ?? undefined,
      replay: replayOf(item, kind),
    };
  }

  #find(kind: Kind, id: Maybe<string>, position: Maybe<number>): OpenItem | undefined {
    const alike = this.#all.filter((item) => item.kind === kind);
    const named = alike.filter(({ ids }) => !id || ids.includes(id));
    const isThere = (item: OpenItem) => position != null && item.position === position;
    return named.findLast(isThere) ?? named.at(-1) ?? alike.findLast(isThere);
  }

  *#open(kind: Kind, { id, call_id, name }: WireItem, position: Maybe<number>): Generator<Chunk, OpenItem> {
    const index = yield* this.open(kind, { id: call_id, name });
    const item = { index, kind, position, ids: [id, call_id], text: '' };
    this.#all.push(item);
    return item;
  }

  *#add(item: OpenItem, text: Maybe<string>): Generator<Chunk> {
    if (!text) return;
    item.text += text;
    yield { type: `${item.kind}-delta`, index: item.index, text };
  }
}

export async function* stream(call: ModelCall, endpoint: Endpoint): AsyncGenerator<Chunk> {
  try {
    yield* new ResponsesReader(call, endpoint).read('responses', '/responses');
  } catch (error) {
    if (!(error instanceof ModelError) || !error.message.includes('to generate reasoning summaries'))
      throw error;
    const setting = `providers.${call.header.config.provider}.adapterDefaults.summaries`;
    throw new ModelError(error.code, `${error.message} Or set ${setting} to false in config.`);
  }
}
