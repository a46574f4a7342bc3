// Reads a reply's stream. A wire says what its events mean, and the rest is the same on all of them.
import {
  ModelError,
  type Chunk,
  type Endpoint,
  type FinishReason,
  type ModelCall,
} from '../../contracts/llm.ts';
import type { AssistantBlock, Usage } from '../../contracts/message.ts';
import { randomId } from '../../util/ids.ts';
import { isRecord, tryParseJson } from '../../util/json.ts';

/** A piece of a stream as compatible servers send it: any field may be missing or null. */
export type Loose<T> = { [Key in keyof T]?: T[Key] | null };

/** Why a reply ends early, in any wire's words, since gateways pass those of one on through another. */
const AT_LIMIT = /^(?:(?:model_)?length|max_(?:output_)?tokens|model_context_window_exceeded)\b/i;
const REFUSED = /^(?:content_filter|refusal|sensitive|safety|recitation)\b/i;
const BROKEN_OFF =
  /^(?:abort|insufficient_system_resource|pause_turn)|(?:error|failed|malformed_function_call)$/i;

/** Many times what any model holds. */
export const MOST_TOKENS = 1e8;

/** Whether every count of tokens in a report of usage could be true. If one cannot, the rest deserve no belief. */
export const hasSoundCounts = (usage: unknown): boolean =>
  isRecord(usage) &&
  Object.entries(usage).every(([key, value]) =>
    /tokens$/i.test(key) && value != null
      ? Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MOST_TOKENS
      : !isRecord(value) || hasSoundCounts(value),
  );

/** How a wire sends the key. The Messages wire also wants its version with every request. */
export function keyHeaders(
  wire: string,
  key?: string,
  dialect?: { bearer?: unknown },
): Record<string, string> {
  const headers: Record<string, string> = wire === 'messages' ? { 'anthropic-version': '2023-06-01' } : {};
  if (key && wire === 'messages' && !dialect?.bearer) headers['x-api-key'] = key;
  else if (key) headers.authorization = `Bearer ${key}`;
  return headers;
}

export abstract class ReplyReader<Event, Counts> {
  protected readonly call: ModelCall;
  protected readonly endpoint: Endpoint;
  /** Why the reply ended, in the server's words. Without one, it was cut off. */
  protected reason?: string;
  protected counts?: Counts | null;
  /** No further event is wanted. */
  protected isOver = false;
  readonly #callIds = new Set<string>();
  #blockCount = 0;

  constructor(call: ModelCall, endpoint: Endpoint) {
    this.call = call;
    this.endpoint = endpoint;
  }

  protected abstract take(event: Event): Iterable<Chunk>;
  protected abstract usageOf(counts: Counts): Usage;
  /** Hears the `[DONE]` with which some streams end. */
  protected done?(): void;
  /** What is known only of the whole reply. */
  protected end?(): Iterable<Chunk>;

  async *read(wire: string, path: string): AsyncGenerator<Chunk> {
    const { call, endpoint } = this;
    const headers = keyHeaders(wire, endpoint.apiKey, call.header.adapterDefaults);
    try {
      for await (const data of endpoint.events(path, headers, call)) {
        if (data.trim() === '[DONE]') {
          this.done?.();
          break;
        }
        for (const chunk of this.take(this.#parse(data))) yield chunk;
        if (this.isOver) break;
      }
    } catch (error) {
      // After the reason, a broken connection costs the token counts at most.
      if (!this.reason || !(error instanceof ModelError) || error.code !== 'TRANSPORT') throw error;
    }
    const reason = this.#finishReason();
    yield* this.end?.() ?? [];
    if (this.counts && hasSoundCounts(this.counts)) yield { type: 'usage', usage: this.usageOf(this.counts) };
    yield { type: 'finish', reason };
  }

  /** Starts a block, and gives its index. A call whose id is missing or taken gets a new one. */
  protected *open(
    type: AssistantBlock['type'],
    { id: given, name }: Loose<{ id: string; name: string }> = {},
  ): Generator<Chunk, number> {
    let block: AssistantBlock;
    if (type === 'tool-call') {
      const id = given && !this.#callIds.has(given) ? given : `call_${randomId()}`;
      this.#callIds.add(id);
      block = { type, id, name: name ?? '', arguments: '' };
    } else block = { type, text: '' };
    yield { type: 'block-start', index: this.#blockCount, block };
    return this.#blockCount++;
  }

  protected brokenOff(reason: string): ModelError {
    return new ModelError('SERVER', `${this.endpoint.label} broke off its reply (${reason}).`);
  }

  /** A damaged event fails the reply, since skipping it could drop a piece of a command. */
  #parse(data: string): Event {
    const event = data.trim() === '' ? {} : tryParseJson(data);
    if (!isRecord(event))
      throw new ModelError('TRANSPORT', `${this.endpoint.label} sent a damaged piece of its reply.`);
    if (event.error || event.type === 'error') throw this.endpoint.failure(event);
    return event as Event;
  }

  #finishReason(): FinishReason {
    const { reason, endpoint } = this;
    if (!reason)
      throw new ModelError('TRANSPORT', `${endpoint.label} ended the stream before the reply was finished.`);
    if (AT_LIMIT.test(reason)) return 'max-tokens';
    if (REFUSED.test(reason)) return 'refused';
    if (BROKEN_OFF.test(reason)) throw this.brokenOff(reason);
    return this.#callIds.size > 0 ? 'tool-calls' : 'stop';
  }
}
