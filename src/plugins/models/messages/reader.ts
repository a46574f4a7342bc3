// Turns the content blocks of a Messages stream into chunks.
import type { Chunk, Endpoint } from '../../../contracts/llm.ts';
import type { AssistantBlock } from '../../../contracts/message.ts';
import { brokenOff, type Loose } from '../../../shared/wire/stream.ts';
import { randomId } from '../../../util/ids.ts';
import type { JsonObject } from '../../../util/json.ts';

type WireBlock = Loose<{
  type: string;
  text: string;
  thinking: string;
  signature: string;
  data: string;
  id: string;
  name: string;
  input: JsonObject;
}>;
type WireDelta = Loose<{ text: string; thinking: string; partial_json: string; signature: string }>;

export type BlockEvent = Loose<{ type: string; index: number; content_block: WireBlock; delta: WireDelta }>;

interface OpenBlock {
  index: number;
  /** Absent for a kind that is not known here. */
  kind?: AssistantBlock['type'];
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

export class Blocks {
  readonly #endpoint: Endpoint;
  readonly #open = new Map<BlockEvent['index'], OpenBlock>();
  readonly #callIds = new Set<string>();
  #count = 0;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  get hasCalls(): boolean {
    return this.#callIds.size > 0;
  }

  *take({ type, index, content_block: start, delta }: BlockEvent): Generator<Chunk> {
    if (type === 'content_block_start' && start) {
      const block = { index: this.#count++, kind: KINDS[start.type ?? ''], start };
      this.#open.set(index, block);
      if (block.kind)
        yield { type: 'block-start', index: block.index, block: this.#empty(block.kind, start) };
      yield* this.#extend(block, start);
    }
    const block = this.#open.get(index);
    if (type === 'content_block_delta' && !block) throw brokenOff(this.#endpoint, 'a block had no start');
    if (type === 'content_block_delta' && block && delta) yield* this.#extend(block, delta);
    if (type === 'content_block_stop' && block?.kind) yield* this.#end(block);
  }

  #empty(type: AssistantBlock['type'], { id: given, name }: WireBlock): AssistantBlock {
    if (type !== 'tool-call') return { type, text: '' };
    const id = given && !this.#callIds.has(given) ? given : `toolu_${randomId()}`;
    this.#callIds.add(id);
    return { type, id, name: name ?? '', arguments: '' };
  }

  *#extend(block: OpenBlock, delta: WireDelta): Generator<Chunk> {
    block.signature = delta.signature ?? block.signature;
    const text = delta.text ?? delta.thinking ?? delta.partial_json;
    if (!text || !block.kind) return;
    block.hasContent = true;
    yield { type: `${block.kind}-delta`, index: block.index, text };
  }

  /** A signature is kept only with a whole block, since it does not hold for part of one. */
  *#end(block: OpenBlock): Generator<Chunk> {
    const { index, kind, start, signature } = block;
    // Some gateways put a call's whole input in its start.
    if (start.input && !block.hasContent)
      yield* this.#extend(block, { partial_json: JSON.stringify(start.input) });
    const replay = start.data ? { redacted: start.data } : { signature: signature ?? '' };
    yield { type: 'block-end', index, replay: kind === 'reasoning' ? replay : undefined };
  }
}
