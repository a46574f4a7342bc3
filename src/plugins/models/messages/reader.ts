// Turns the events of a Messages stream into chunks.
import type { Chunk } from '../../../contracts/llm.ts';
import type { AssistantBlock, Usage } from '../../../contracts/message.ts';
import { ReplyReader, type Loose } from '../../../shared/wire/reader.ts';
import type { JsonObject } from '../../../util/json.ts';

type WireDelta = Loose<{ text: string; thinking: string; partial_json: string; signature: string }>;
type WireBlock = WireDelta &
  Loose<{ type: string; data: string; id: string; name: string; input: JsonObject }>;

interface WireUsage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  output_tokens_details?: Loose<{ thinking_tokens: number }>;
}

type WireEvent = Loose<{
  type: string;
  index: number;
  content_block: WireBlock;
  delta: WireDelta & Loose<{ stop_reason: string }>;
  message: Loose<{ usage: Loose<WireUsage> }>;
  usage: Loose<WireUsage>;
}>;

interface OpenBlock {
  index: number;
  kind: AssistantBlock['type'];
  start: WireBlock;
  signature?: string | null;
  hasContent?: boolean;
}

const KINDS: Partial<Record<string, AssistantBlock['type']>> = {
  text: 'text',
  thinking: 'reasoning',
  redacted_thinking: 'reasoning',
  tool_use: 'tool-call',
};

function* extend(block: OpenBlock, delta: WireDelta): Generator<Chunk> {
  block.signature = delta.signature ?? block.signature;
  const text = delta.text ?? delta.thinking ?? delta.partial_json;
  if (!text) return;
  block.hasContent = true;
  yield { type: `${block.kind}-delta`, index: block.index, text };
}

/** A signature is kept only with a whole block, since it does not hold for part of one. */
function* close(block: OpenBlock): Generator<Chunk> {
  const { index, kind, start, signature } = block;
  // Some gateways put a call's whole input in its start.
  if (start.input && !block.hasContent) yield* extend(block, { partial_json: JSON.stringify(start.input) });
  const replay = start.data ? { redacted: start.data } : { signature: signature ?? '' };
  yield { type: 'block-end', index, replay: kind === 'reasoning' ? replay : undefined };
}

export class MessagesReader extends ReplyReader<WireEvent, WireUsage> {
  /** A kind that is not known here has its place, and no block. */
  readonly #blocks = new Map<WireEvent['index'], OpenBlock | undefined>();

  protected *take({ type, index, content_block: start, delta, message, usage }: WireEvent): Generator<Chunk> {
    if (type === 'content_block_start' && start) {
      const kind = KINDS[start.type ?? ''];
      this.#blocks.set(index, kind && { index: yield* this.open(kind, start), kind, start });
    }
    if (type === 'content_block_delta' && !this.#blocks.has(index))
      throw this.brokenOff('a block had no start');
    const block = this.#blocks.get(index);
    if (block) yield* type === 'content_block_stop' ? close(block) : extend(block, start ?? delta ?? {});

    const counts = Object.entries(usage ?? message?.usage ?? {}).filter(([, count]) => count !== null);
    if (counts.length > 0) this.counts = { ...this.counts, ...Object.fromEntries(counts) };
    this.isOver = type === 'message_stop';
    this.reason = delta?.stop_reason ?? this.reason ?? (this.isOver ? 'end_turn' : undefined);
  }

  /** On this wire, `input_tokens` leaves out what the cache held or took. */
  protected usageOf(usage: WireUsage): Usage {
    const { cache_read_input_tokens: cacheReadTokens, cache_creation_input_tokens: cacheWriteTokens } = usage;
    return {
      inputTokens: (usage.input_tokens ?? 0) + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0),
      outputTokens: usage.output_tokens ?? 0,
      cacheReadTokens,
      cacheWriteTokens,
      reasoningTokens: usage.output_tokens_details?.thinking_tokens ?? undefined,
    };
  }
}
