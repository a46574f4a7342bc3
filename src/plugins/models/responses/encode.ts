// Writes a request in the Responses format. The server stores nothing, so the whole history is sent each time.
import type { RequestHeader } from '../../../contracts/llm.ts';
import type { AssistantBlock } from '../../../contracts/message.ts';
import { listWriter, type WireFormat } from '../../../shared/wire/body.ts';
import type { Dialect } from '../../../shared/wire/dialects.ts';
import { upToLastWord, type Entry, type Reply } from '../../../shared/wire/history.ts';
import { dataUrl, textIn, type Part } from '../../../shared/wire/pictures.ts';
import { sha256 } from '../../../util/hash.ts';

const NEVER_REASONS = /^(?:chat)?gpt-[34]/;

function head({ config, system, tools, adapterDefaults }: RequestHeader): object {
  const { reasoning = !NEVER_REASONS.test(config.model), summaries = true }: Dialect<'responses'> =
    adapterDefaults ?? {};
  return {
    model: config.model,
    stream: true,
    store: false,
    max_output_tokens: config.maxTokens,
    ...(reasoning && {
      reasoning: {
        effort: config.effort === 'off' ? 'none' : config.effort,
        summary: summaries ? 'auto' : undefined,
      },
      include: ['reasoning.encrypted_content'],
    }),
    // Requests that start alike are sent to the machine that has their start cached.
    prompt_cache_key: sha256(system).slice(0, 32),
    instructions: system,
    tools: tools.length > 0 ? tools.map((tool) => ({ type: 'function', ...tool, strict: false })) : undefined,
    input: [],
  };
}

function wireItem(block: AssistantBlock, keepsIds: boolean): object {
  const { id, phase, summary, content, encrypted_content } = block.replay ?? {};
  if (block.type === 'reasoning') return { type: 'reasoning', id, summary, content, encrypted_content };
  if (block.type === 'tool-call') {
    const call = { call_id: block.id, name: block.name, arguments: block.arguments };
    return { type: 'function_call', id: keepsIds ? id : undefined, ...call };
  }
  const message = { type: 'message', role: 'assistant', phase };
  if (!keepsIds || !id) return { ...message, content: block.text };
  const said = { type: 'output_text', text: block.text, annotations: [] };
  return { ...message, id, status: 'completed', content: [said] };
}

/** Ids tie a reasoning item to the item after it, so a reply that has lost any of its reasoning goes without both. */
function wireReply({ blocks, isSigned }: Reply): object[] {
  const said = upToLastWord(blocks);
  const isWhole = (block: AssistantBlock) =>
    block.replay?.id && (block.type !== 'reasoning' || block.replay.encrypted_content);
  const isIntact = isSigned && said.every(isWhole);
  return said
    .filter(({ type }) => isIntact || type !== 'reasoning')
    .map((block) => wireItem(block, isIntact));
}

function wireContent(parts: readonly Part[]): string | object[] {
  if (parts.every(({ type }) => type === 'text')) return textIn(parts);
  return parts.flatMap((part): object[] => {
    if (part.type === 'image') return [{ type: 'input_image', detail: 'auto', image_url: dataUrl(part) }];
    return part.text.trim() ? [{ type: 'input_text', text: part.text }] : [];
  });
}

function wireItems(entry: Entry<Part>): object[] {
  if (entry.role === 'assistant') return wireReply(entry);
  if (entry.role === 'user') return [{ type: 'message', role: 'user', content: wireContent(entry.parts) }];
  return entry.results.map(({ id, parts }) => ({
    type: 'function_call_output',
    call_id: id,
    output: wireContent(parts),
  }));
}

export const format: WireFormat = {
  idPattern: /^.{1,64}$/,
  begin: (header) => listWriter(head(header), wireItems),
};
