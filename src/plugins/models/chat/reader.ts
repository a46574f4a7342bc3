// Turns the deltas of a chat-completions stream into blocks, tolerating each server's habits.
import type { Chunk } from '../../../contracts/llm.ts';
import { randomId } from '../../../util/ids.ts';
import type { Json, JsonObject } from '../../../util/json.ts';
import { ThinkTags, type Piece } from './think-tags.ts';
import type { WireCall, WireDelta, WirePart } from './wire.ts';

interface OpenCall {
  index: number;
  wireIndex?: number | null;
  wireId?: string | null;
  name: string;
  extra?: Json;
}

const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;

export class Blocks {
  readonly #tags = new ThinkTags();
  readonly #spoken = new Map<Piece['kind'], number>();
  readonly #calls: OpenCall[] = [];
  readonly #details = new Map<string, JsonObject>();
  #reasoningField?: string;
  #count = 0;

  get hasCalls(): boolean {
    return this.#calls.length > 0;
  }

  *take(delta: WireDelta): Generator<Chunk> {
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

  *end(): Generator<Chunk> {
    yield* this.#say(this.#tags.end());
    const details = this.#details.size > 0 ? [...this.#details.values()] : undefined;
    if (details) yield* this.#open('reasoning');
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

  *#open(kind: Piece['kind']): Generator<Chunk, number> {
    const known = this.#spoken.get(kind);
    if (known !== undefined) return known;
    const index = this.#count++;
    this.#spoken.set(kind, index);
    yield { type: 'block-start', index, block: { type: kind, text: '' } };
    return index;
  }

  *#say({ kind, text }: Piece): Generator<Chunk> {
    if (text) yield { type: `${kind}-delta`, index: yield* this.#open(kind), text };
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
      const isUsable = !this.#calls.some(({ wireId }) => wireId === fragment.id);
      const id = (isUsable && fragment.id) || `call_${randomId()}`;
      call = { index: this.#count++, wireIndex: fragment.index, wireId: fragment.id, name: name ?? '' };
      this.#calls.push(call);
      yield {
        type: 'block-start',
        index: call.index,
        block: { type: 'tool-call', id, name: call.name, arguments: '' },
      };
    }
    call.name ||= name ?? '';
    call.extra ??= fragment.extra_content;
    if (args)
      yield {
        type: 'tool-call-delta',
        index: call.index,
        text: typeof args === 'string' ? args : JSON.stringify(args),
      };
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
