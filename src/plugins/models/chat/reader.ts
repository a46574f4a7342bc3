// Turns the deltas of a chat-completions stream into blocks, tolerating each server's habits.
import type { Chunk } from '../../../contracts/llm.ts';
import type { Usage } from '../../../contracts/message.ts';
import { ReplyReader } from '../../../shared/wire/reader.ts';
import type { Json, JsonObject } from '../../../util/json.ts';
import { ThinkTags, type Piece } from './think-tags.ts';
import type { WireCall, WireChunk, WirePart, WireUsage } from './wire.ts';

interface OpenCall {
  index: number;
  wireIndex?: number | null;
  wireId?: string | null;
  name: string;
  extra?: Json;
}

const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;

export class ChatReader extends ReplyReader<WireChunk, WireUsage> {
  readonly #tags = new ThinkTags();
  readonly #spoken = new Map<Piece['kind'], number>();
  readonly #calls: OpenCall[] = [];
  readonly #details = new Map<string, JsonObject>();
  #reasoningField?: string;

  protected *take({ choices, usage }: WireChunk): Generator<Chunk> {
    const [choice] = choices ?? [];
    if (choice?.error) throw this.endpoint.failure(choice);
    this.counts = usage ?? this.counts;
    this.reason = choice?.finish_reason || this.reason;

    const delta = choice?.delta ?? {};
    const field = REASONING_FIELDS.find((name) => delta[name]);
    this.#reasoningField ??= field;
    if (field) yield* this.#say({ kind: 'reasoning', text: delta[field] ?? '' });
    for (const detail of delta.reasoning_details ?? []) this.#mergeDetail(detail);
    const content = delta.content || delta.refusal || [];
    const parts: WirePart[] = typeof content === 'string' ? [{ text: content }] : content;
    for (const { text, thinking } of parts) {
      for (const thought of thinking ?? []) yield* this.#say({ kind: 'reasoning', text: thought.text ?? '' });
      for (const piece of text ? this.#tags.split(text) : []) yield* this.#say(piece);
    }
    for (const fragment of delta.tool_calls ?? []) yield* this.#continueCall(fragment);
  }

  protected override done(): void {
    this.reason ??= 'stop';
  }

  protected usageOf(usage: WireUsage): Usage {
    const { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: details } = usage;
    return {
      inputTokens: input ?? 0,
      // Some servers count thinking, which costs as output does, only in the total.
      outputTokens: Math.max(output ?? 0, (usage.total_tokens ?? 0) - (input ?? Infinity)),
      cacheReadTokens: usage.prompt_cache_hit_tokens ?? details?.cached_tokens ?? undefined,
      cacheWriteTokens: details?.cache_write_tokens ?? undefined,
      reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? undefined,
    };
  }

  protected override *end(): Generator<Chunk> {
    yield* this.#say(this.#tags.end());
    const details = this.#details.size > 0 ? [...this.#details.values()] : undefined;
    if (details && !this.#spoken.has('reasoning'))
      this.#spoken.set('reasoning', yield* this.open('reasoning'));
    for (const [kind, index] of this.#spoken) {
      yield {
        type: 'block-end',
        index,
        replay: kind === 'reasoning' ? { field: this.#reasoningField, details } : undefined,
      };
    }
    for (const { index, name, extra } of this.#calls) {
      yield { type: 'block-end', index, name, replay: extra ? { extra_content: extra } : undefined };
    }
  }

  *#say({ kind, text }: Piece): Generator<Chunk> {
    if (!text) return;
    const index = this.#spoken.get(kind) ?? (yield* this.open(kind));
    this.#spoken.set(kind, index);
    yield { type: `${kind}-delta`, index, text };
  }

  /** A new id starts a new call even at a used index, and a new index does so even with a used id. */
  #callFor({ id, index, function: part }: WireCall): OpenCall | undefined {
    // With neither, only a name can mark the start of a call.
    if (!id && index == null && part?.name && this.#calls.at(-1)?.name) return undefined;
    return this.#calls.findLast(
      (call) => (!id || call.wireId === id) && (index == null || (call.wireIndex ?? index) === index),
    );
  }

  *#continueCall(fragment: WireCall): Generator<Chunk> {
    const { name, arguments: args } = fragment.function ?? {};
    let call = this.#callFor(fragment);
    if (!call) {
      const index = yield* this.open('tool-call', { id: fragment.id, name });
      call = { index, wireIndex: fragment.index, wireId: fragment.id, name: '' };
      this.#calls.push(call);
    }
    call.name ||= name ?? '';
    call.extra ??= fragment.extra_content;
    const text = args && (typeof args === 'string' ? args : JSON.stringify(args));
    if (text) yield { type: 'tool-call-delta', index: call.index, text };
  }

  /** OpenRouter streams `reasoning_details` in fragments, and wants them back whole. */
  #mergeDetail(detail: JsonObject): void {
    // Encrypted ones come whole, and must not replace each other even if they share an index.
    const key = JSON.stringify([detail.type, detail.index, detail.data]);
    const merged: Record<string, Json | undefined> = { ...this.#details.get(key) };
    for (const [name, value] of Object.entries(detail)) {
      const earlier = merged[name];
      const joins =
        (name === 'text' || name === 'summary') && typeof earlier === 'string' && typeof value === 'string';
      merged[name] = joins ? earlier + value : value || (earlier ?? value);
    }
    this.#details.set(key, merged);
  }
}
