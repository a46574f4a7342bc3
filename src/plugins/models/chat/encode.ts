// Writes a request in the chat-completions format. Each message is serialised once.
import type { ModelRequest, RequestHeader } from '../../../contracts/llm.ts';
import { blocksOf, textOf, type Message, type ToolCallBlock } from '../../../contracts/message.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';

/** A provider's `adapterDefaults` on this wire. */
interface Dialect {
  /** DeepSeek refuses a request with tools unless every assistant message has `reasoning_content`. */
  alwaysSendReasoning?: boolean;
  /** Thinking is switched by a `thinking` field. */
  thinkingSwitch?: boolean;
  maxTokensField?: string;
}

const TAIL = Buffer.from(']}');
const encoded = new WeakMap<RequestHeader, { head: Buffer; messages: WeakMap<Message, Buffer> }>();

const dialectOf = (header: RequestHeader): Dialect => header.adapterDefaults ?? {};

function effortFields(effort: string | undefined, { thinkingSwitch }: Dialect): object {
  if (effort === 'off')
    return thinkingSwitch ? { thinking: { type: 'disabled' } } : { reasoning_effort: 'none' };
  return { reasoning_effort: thinkingSwitch && effort === 'minimal' ? 'low' : effort };
}

/** Everything up to the end of the system message. The history comes last, so each body extends the one before. */
function encodeHead(header: RequestHeader): Buffer {
  const { config, system, tools } = header;
  const dialect = dialectOf(header);
  const body = {
    model: config.model,
    stream: true,
    stream_options: { include_usage: true },
    [dialect.maxTokensField ?? 'max_tokens']: config.maxTokens,
    ...effortFields(config.effort, dialect),
    tools: tools.length > 0 ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
    messages: [{ role: 'system', content: system }],
  };
  return Buffer.from(JSON.stringify(body).slice(0, -TAIL.length));
}

function wireCall({ id, name, arguments: text, replay }: ToolCallBlock, isSameModel: boolean): object {
  // Servers parse the history, and some fail on every later request if it holds a malformed call.
  const call = {
    name: name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
    arguments: isRecord(tryParseJson(text)) ? text : '{}',
  };
  return {
    id,
    type: 'function',
    function: call,
    extra_content: isSameModel ? replay?.extra_content : undefined,
  };
}

/** Reasoning goes back under the name that it came with, and only to the provider that it came from. */
function reasoningFields(message: Message, isSameModel: boolean): object {
  const fields: Record<string, unknown> = {};
  for (const { text, replay: { field, details } = {} } of blocksOf(message, 'reasoning')) {
    if (typeof field === 'string') fields[field] = `${(fields[field] as string | undefined) ?? ''}${text}`;
    if (details && isSameModel) fields.reasoning_details = details;
  }
  return fields;
}

function wireMessages(message: Message, header: RequestHeader): object[] {
  const { role, source } = message;
  if (role === 'user') return [{ role, content: textOf(message) }];
  if (role === 'tool') {
    return blocksOf(message, 'tool-result').map((result) => ({
      role,
      tool_call_id: result.toolCallId,
      content: textOf(result),
    }));
  }
  const isOwn = source.kind === 'model' && source.provider === header.config.provider;
  // A signature holds only for the model that made it.
  const isSameModel = isOwn && source.model === header.config.model;
  const calls = blocksOf(message, 'tool-call').map((call) => wireCall(call, isSameModel));
  return [
    {
      role,
      content: textOf(message),
      reasoning_content: dialectOf(header).alwaysSendReasoning ? '' : undefined,
      ...(isOwn && reasoningFields(message, isSameModel)),
      tool_calls: calls.length > 0 ? calls : undefined,
    },
  ];
}

/** `,a,b` is made from `[a,b]` in place, which spares a copy of every message on resume. */
function encodeEntries(entries: readonly object[]): Buffer {
  const bytes = Buffer.from(JSON.stringify(entries));
  bytes.write(',');
  return bytes.subarray(0, entries.length > 0 ? -1 : 0);
}

export function encode({ header, messages }: ModelRequest): Buffer[] {
  const cache = encoded.get(header) ?? { head: encodeHead(header), messages: new WeakMap<Message, Buffer>() };
  encoded.set(header, cache);
  const parts = messages.map((message) => {
    let part = cache.messages.get(message);
    if (!part) {
      part = encodeEntries(wireMessages(message, header));
      cache.messages.set(message, part);
    }
    return part;
  });
  return [cache.head, ...parts, TAIL];
}
