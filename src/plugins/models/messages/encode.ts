// Writes a request in the Messages format.
import type { ModelConfig, RequestHeader } from '../../../contracts/llm.ts';
import type { AssistantBlock } from '../../../contracts/message.ts';
import type { BodyWriter, WireFormat } from '../../../shared/wire/body.ts';
import type { Dialect } from '../../../shared/wire/dialects.ts';
import { upToLastWord, type Entry } from '../../../shared/wire/history.ts';
import type { Part } from '../../../shared/wire/pictures.ts';

/** The field is required, and every current model takes this much. */
const DEFAULT_MAX_TOKENS = 32_000;
/** Claude 4.5 and those before it, whose names may end in a date. */
const BEFORE_ADAPTIVE = /claude-(?:3|[a-z]+-4(?![-.][6-9]))/;
const SMALLEST_BUDGET = 1024;
const BUDGETS: Partial<Record<string, number>> = {
  minimal: SMALLEST_BUDGET,
  low: 4096,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 32_768,
};
/** How many blocks before a mark the server looks for an earlier cache entry. */
const CACHE_LOOKBACK = 20;
const CACHE_CONTROL = { type: 'ephemeral' };
const MARK = Buffer.from(`,"cache_control":${JSON.stringify(CACHE_CONTROL)}`);

function thinkingFields(
  { model, effort }: ModelConfig,
  maxTokens: number,
  dialect: Dialect<'messages'>,
): object {
  const { thinking = BEFORE_ADAPTIVE.test(model) ? 'budget' : 'adaptive' } = dialect;
  if (thinking === 'none') return {};
  if (effort === 'off') return { thinking: { type: 'disabled' } };
  if (thinking === 'budget') {
    // The budget counts against the cap, and must leave room for the answer.
    const budget = Math.min(BUDGETS[effort ?? 'medium'] ?? 0, Math.floor(maxTokens * 0.75));
    return budget < SMALLEST_BUDGET ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
  }
  return {
    thinking: { type: 'adaptive', display: 'summarized' },
    output_config: effort && { effort: effort === 'minimal' ? 'low' : effort },
  };
}

function head({ config, system, tools }: RequestHeader, dialect: Dialect<'messages'>): object {
  const { model, maxTokens = DEFAULT_MAX_TOKENS } = config;
  const cache_control = dialect.cacheMarks === false ? undefined : CACHE_CONTROL;
  const specs = tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
  }));
  return {
    model,
    stream: true,
    max_tokens: maxTokens,
    ...thinkingFields(config, maxTokens, dialect),
    tools: specs.length > 0 ? specs : undefined,
    system: system.trim() ? [{ type: 'text', text: system, cache_control }] : undefined,
    messages: [],
  };
}

const wireParts = (parts: readonly Part[]): object[] =>
  parts.flatMap((part): object[] => {
    if (part.type === 'text') return part.text.trim() ? [{ type: 'text', text: part.text }] : [];
    return [{ type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.base64 } }];
  });

/** An escape in the arguments can stand for half a surrogate pair, which the server refuses. */
const inputOf = (text: string): unknown =>
  JSON.parse(text, (_, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value));

function wireBlock(block: AssistantBlock, isSigned: boolean): object[] {
  if (block.type === 'text') return [{ type: 'text', text: block.text }];
  if (block.type === 'tool-call')
    return [{ type: 'tool_use', id: block.id, name: block.name, input: inputOf(block.arguments) }];
  const { signature, redacted } = (isSigned && block.replay) || {};
  if (redacted) return [{ type: 'redacted_thinking', data: redacted }];
  return typeof signature === 'string' ? [{ type: 'thinking', thinking: block.text, signature }] : [];
}

/** Never gives an empty list, or an empty text. */
function wireBlocks(entry: Entry<Part>): object[] {
  if (entry.role === 'assistant')
    return upToLastWord(entry.blocks).flatMap((block) => wireBlock(block, entry.isSigned));
  const orBlank = (blocks: object[]) => (blocks.length > 0 ? blocks : [{ type: 'text', text: '(empty)' }]);
  if (entry.role === 'user') return orBlank(wireParts(entry.parts));
  return entry.results.map(({ id, parts, isError }) => ({
    type: 'tool_result',
    tool_use_id: id,
    is_error: isError,
    // An error may hold nothing but text.
    content: orBlank(wireParts(isError ? parts.filter(({ type }) => type === 'text') : parts)),
  }));
}

/** Each part leaves its last block open, so that a cache mark can follow it without any part being rewritten. */
class Writer implements BodyWriter {
  readonly #parts: Buffer[];
  readonly #hasMarks: boolean;
  #role?: 'user' | 'assistant';
  /** Where the request before the latest reply ended, and how many blocks have come since. */
  #previous = { parts: 0, blocksSince: 0 };

  constructor(header: RequestHeader) {
    const dialect: Dialect<'messages'> = header.adapterDefaults ?? {};
    this.#parts = [Buffer.from(JSON.stringify(head(header, dialect)).slice(0, -']}'.length))];
    this.#hasMarks = dialect.cacheMarks !== false;
  }

  write(entry: Entry<Part>): void {
    const role = entry.role === 'assistant' ? 'assistant' : 'user';
    if (!this.#role && role === 'assistant') this.write({ role: 'user', parts: [] });
    if (role === 'assistant' && this.#role === 'user')
      this.#previous = { parts: this.#parts.length, blocksSince: 0 };
    const blocks = wireBlocks(entry);
    const opening = `{"role":"${role}","content":[`;
    const lead = !this.#role ? opening : role === this.#role ? '},' : `}]},${opening}`;
    this.#parts.push(Buffer.from(lead + JSON.stringify(blocks).slice(1, -'}]'.length)));
    this.#previous.blocksSince += blocks.length;
    this.#role = role;
  }

  body(): Buffer[] {
    const parts = [...this.#parts];
    if (!this.#role) return [...parts, Buffer.from(']}')];
    const { parts: previousEnd, blocksSince } = this.#previous;
    if (this.#hasMarks && previousEnd > 0 && blocksSince >= CACHE_LOOKBACK)
      parts.splice(previousEnd, 0, MARK);
    if (this.#hasMarks) parts.push(MARK);
    return [...parts, Buffer.from('}]}]}')];
  }
}

export const format: WireFormat = { idPattern: /^[\w-]+$/, begin: (header) => new Writer(header) };
