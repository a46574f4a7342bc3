// Writes a request in the chat-completions format.
import type { RequestHeader } from '../../../contracts/llm.ts';
import { blocksOf, textOf } from '../../../contracts/message.ts';
import { listWriter, type WireFormat } from '../../../shared/wire/body.ts';
import type { Dialect } from '../../../shared/wire/dialects.ts';
import type { Entry, Reply } from '../../../shared/wire/history.ts';
import { dataUrl, textIn, type Part } from '../../../shared/wire/pictures.ts';

/** What Gemini takes in place of a signature of its own. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

/** OpenAI's own models refuse the older name, and many other servers know no other. */
const usualCapField = (model: string) =>
  /^(?:gpt-|o)\d/.test(model) ? 'max_completion_tokens' : 'max_tokens';

function effortFields(effort: string | undefined, { thinkingSwitch }: Dialect<'chat'>): object {
  if (effort === 'off')
    return thinkingSwitch ? { thinking: { type: 'disabled' } } : { reasoning_effort: 'none' };
  return { reasoning_effort: thinkingSwitch && effort === 'minimal' ? 'low' : effort };
}

const head = ({ config, system, tools }: RequestHeader, dialect: Dialect<'chat'>) => ({
  model: config.model,
  stream: true,
  stream_options: { include_usage: true },
  [dialect.maxTokensField ?? usualCapField(config.model)]: config.maxTokens,
  ...effortFields(config.effort, dialect),
  cache_control: dialect.cacheMarks && config.model.includes('claude') ? { type: 'ephemeral' } : undefined,
  tools: tools.length > 0 ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
  messages: [{ role: 'system', content: system }],
});

/** Reasoning goes back under the name that it came with. */
function reasoningFields({ blocks, isSigned }: Reply): object {
  const fields: Record<string, unknown> = {};
  for (const { text, replay: { field, details } = {} } of blocksOf({ content: blocks }, 'reasoning')) {
    if (typeof field === 'string') fields[field] = `${(fields[field] as string | undefined) ?? ''}${text}`;
    if (details && isSigned) fields.reasoning_details = details;
  }
  return fields;
}

function wireReply(reply: Reply, dialect: Dialect<'chat'>): object {
  const calls = blocksOf({ content: reply.blocks }, 'tool-call').map((call, index) => {
    const signature = reply.isSigned ? call.replay?.extra_content : undefined;
    // Gemini signs only the first of a reply's calls, and checks only that.
    const needsSignature = dialect.thoughtSignatures && index === 0;
    return {
      id: call.id,
      type: 'function',
      function: { name: call.name, arguments: call.arguments },
      extra_content: signature ?? (needsSignature ? UNSIGNED : undefined),
    };
  });
  return {
    role: 'assistant',
    content: textOf({ content: reply.blocks }),
    reasoning_content: dialect.alwaysSendReasoning ? '' : undefined,
    ...reasoningFields(reply),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function wireUser(parts: readonly Part[]): object {
  if (parts.every(({ type }) => type === 'text')) return { role: 'user', content: textIn(parts) };
  const content = parts.flatMap((part): object[] => {
    if (part.type === 'image') return [{ type: 'image_url', image_url: { url: dataUrl(part) } }];
    return part.text.trim() ? [{ type: 'text', text: part.text }] : [];
  });
  return { role: 'user', content };
}

function wireMessages(entry: Entry<Part>, dialect: Dialect<'chat'>): object[] {
  if (entry.role === 'user') return [wireUser(entry.parts)];
  if (entry.role === 'assistant') return [wireReply(entry, dialect)];
  const results = entry.results.map(({ id, parts }) => ({
    role: 'tool',
    tool_call_id: id,
    content: textIn(parts),
  }));
  // A result holds only text, so its pictures follow in a message of their own.
  const pictures = entry.results
    .flatMap(({ parts }) => parts.filter((part) => part.type === 'image'))
    .flatMap((picture): Part[] => [{ type: 'text', text: `From a tool result: ${picture.name}` }, picture]);
  return pictures.length > 0 ? [...results, wireUser(pictures)] : results;
}

export const format: WireFormat = {
  begin(header) {
    const dialect: Dialect<'chat'> = header.adapterDefaults ?? {};
    return listWriter(head(header, dialect), (entry) => wireMessages(entry, dialect));
  },
};

/** As `chat@1` wrote it. */
export const firstFormat: WireFormat = {
  verbatim: true,
  begin: (header) =>
    format.begin({ ...header, adapterDefaults: { maxTokensField: 'max_tokens', ...header.adapterDefaults } }),
};
