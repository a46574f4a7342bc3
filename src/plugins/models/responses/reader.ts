// Turns the items of a response into blocks. Servers tell items apart by position, by id or by neither.
import type { Chunk, Endpoint } from '../../../contracts/llm.ts';
import type { AssistantBlock } from '../../../contracts/message.ts';
import { brokenOff, type Loose } from '../../../shared/wire/stream.ts';
import { randomId } from '../../../util/ids.ts';
import { canonicalJson, tryParseJson, type JsonObject } from '../../../util/json.ts';

type WirePart = Loose<{ type: string; text: string; refusal: string }>;

export type WireItem = Loose<{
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

export class Items {
  readonly #endpoint: Endpoint;
  readonly #all: OpenItem[] = [];

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  get hasCalls(): boolean {
    return this.#all.some(({ kind }) => kind === 'tool-call');
  }

  *start(item: WireItem, position: Maybe<number>): Generator<Chunk> {
    const kind = KINDS[item.type ?? ''];
    if (kind) yield* this.#open(kind, item, position);
  }

  *extend(kind: Kind, text: Maybe<string>, id: Maybe<string>, position: Maybe<number>): Generator<Chunk> {
    const known = this.#find(kind, id, position);
    // Arguments that belong to no call yet come again with their item.
    if (known || kind !== 'tool-call')
      yield* this.#add(known ?? (yield* this.#open(kind, { id }, position)), text);
  }

  *finish(item: WireItem, position: Maybe<number>): Generator<Chunk> {
    const kind = KINDS[item.type ?? ''];
    if (!kind) return;
    const open =
      this.#find(kind, item.call_id ?? item.id, position) ?? (yield* this.#open(kind, item, position));
    const whole = wholeText(item, kind);
    if (whole.startsWith(open.text)) yield* this.#add(open, whole.slice(open.text.length));
    else if (kind === 'tool-call' && whole && !isSameJson(whole, open.text))
      throw brokenOff(this.#endpoint, 'a call changed on the way');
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
    const isUsable = call_id && !this.#all.some(({ ids }) => ids.includes(call_id));
    const item = { index: this.#all.length, kind, position, ids: [id, call_id], text: '' };
    this.#all.push(item);
    const block: AssistantBlock =
      kind === 'tool-call'
        ? { type: kind, id: isUsable ? call_id : `call_${randomId()}`, name: name ?? '', arguments: '' }
        : { type: kind, text: '' };
    yield { type: 'block-start', index: item.index, block };
    return item;
  }

  *#add(item: OpenItem, text: Maybe<string>): Generator<Chunk> {
    if (!text) return;
    item.text += text;
    yield { type: `${item.kind}-delta`, index: item.index, text };
  }
}
