// Converts a stored history, which any models may have written, into one that the request's model accepts.
import { createHash } from 'node:crypto';
import type { ModelConfig } from '../../contracts/llm.ts';
import {
  blocksOf,
  type AssistantBlock,
  type ImageBlock,
  type Message,
  type TextBlock,
  type ToolCallBlock,
} from '../../contracts/message.ts';
import { isRecord, tryParseJson } from '../../util/json.ts';

interface Result<Part> {
  id: string;
  parts: readonly Part[];
  isError?: boolean;
}

export interface Reply {
  role: 'assistant';
  /** Reasoning is there only if this provider wrote it. A call has a valid name, and an object for arguments. */
  blocks: readonly AssistantBlock[];
  /** Whether the signatures in the blocks hold for this request. */
  isSigned: boolean;
}

/** A `tool` entry answers all the calls of the entry before it. */
export type Entry<Part = TextBlock | ImageBlock> =
  Reply | { role: 'user'; parts: readonly Part[] } | { role: 'tool'; results: readonly Result<Part>[] };

const UNANSWERED = [{ type: 'text', text: 'This call has no result yet.' }] as const;

/** Nine letters and digits, which is what the strictest server takes. */
const portableId = (message: Message, index: number): string =>
  createHash('sha256').update(`${message.id}/${index}`).digest('base64').replace(/\W/g, '').slice(0, 9);

/** Servers parse the history, and some fail on every later request if it holds a malformed call. */
const wellFormed = (call: ToolCallBlock, id: string): ToolCallBlock => ({
  ...call,
  id,
  name: call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
  arguments: isRecord(tryParseJson(call.arguments)) ? call.arguments : '{}',
});

const saysSomething = (block: AssistantBlock) =>
  block.type === 'tool-call' || (block.type === 'text' && block.text.trim() !== '');

/** Without the blocks after the last that says something: reasoning that leads to nothing is refused. */
export const upToLastWord = (blocks: readonly AssistantBlock[]): AssistantBlock[] =>
  blocks
    .slice(0, blocks.findLastIndex(saysSomething) + 1)
    .filter((b) => b.type !== 'text' || saysSomething(b));

export interface HistoryRules {
  /** The model's own call ids stay as they are, unless they fail this or were used before. */
  idPattern?: RegExp;
  /** Keeps other models' ids, empty replies and any schema. Only for rebuilding requests that were sent so. */
  verbatim?: boolean;
}

export class Conversion {
  readonly entries: Entry[] = [];
  readonly #config: ModelConfig;
  readonly #rules: HistoryRules;
  readonly #usedIds = new Set<string>();
  #open: { storedId: string; id: string }[] = [];
  #results: Result<TextBlock | ImageBlock>[] = [];

  constructor(config: ModelConfig, rules: HistoryRules) {
    this.#config = config;
    this.#rules = rules;
  }

  get hasOpenCalls(): boolean {
    return this.#open.length > 0;
  }

  add(message: Message): void {
    if (message.role === 'tool') {
      this.#answer(message);
      return;
    }
    this.closeCalls();
    if (message.role === 'assistant') this.#addReply(message);
    else {
      const parts = message.content.filter((block) => block.type === 'text' || block.type === 'image');
      this.entries.push({ role: 'user', parts });
    }
  }

  /** A question asked beside a running step meets calls that have no result. */
  closeCalls(): void {
    const unanswered = this.#open.map(({ id }) => ({ id, parts: UNANSWERED }));
    const results = [...this.#results, ...unanswered];
    if (results.length > 0) this.entries.push({ role: 'tool', results });
    this.#open = [];
    this.#results = [];
  }

  #answer(message: Message): void {
    for (const { toolCallId, content, isError } of blocksOf(message, 'tool-result')) {
      const call = this.#open.find(({ storedId }) => storedId === toolCallId);
      if (!call) continue;
      this.#open.splice(this.#open.indexOf(call), 1);
      this.#results.push({ id: call.id, parts: content, isError });
    }
    if (!this.hasOpenCalls) this.closeCalls();
  }

  #addReply(message: Message): void {
    const { source } = message;
    const { provider, model, signatureEpoch } = this.#config;
    const { idPattern = /./, verbatim } = this.#rules;
    const isSameProvider = source.kind === 'model' && source.provider === provider;
    const isSameModel = isSameProvider && source.model === model;
    const blocks = message.content.flatMap((block, index): AssistantBlock[] => {
      if (block.type === 'text' || (block.type === 'reasoning' && isSameProvider)) return [block];
      if (block.type !== 'tool-call') return [];
      const keepsId = verbatim || (isSameModel && idPattern.test(block.id) && !this.#usedIds.has(block.id));
      const id = keepsId ? block.id : portableId(message, index);
      this.#usedIds.add(id);
      this.#open.push({ storedId: block.id, id });
      return [wellFormed(block, id)];
    });
    const isSigned = isSameModel && source.signatureEpoch === signatureEpoch;
    if (verbatim || blocks.some(saysSomething)) this.entries.push({ role: 'assistant', blocks, isSigned });
  }
}
