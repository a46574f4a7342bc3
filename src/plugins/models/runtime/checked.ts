// Stands between an adapter and the log, so that no server can put a value of the wrong type into a session.
import { ModelError, type Chunk } from '../../../contracts/llm.ts';
import { hasSoundCounts } from '../../../shared/wire/reader.ts';
import { priced, type Tariff } from './price.ts';

/** Many times what any model can write at once. */
const MAX_CHARACTERS = 16_000_000;

/** These go back in every later request, which a provider would then refuse. */
const REPLAYED = ['id', 'phase', 'encrypted_content', 'signature', 'redacted'];

const isText = (value: unknown) => typeof value === 'string';
const isCost = (value: unknown = 0) => Number.isFinite(value) && Number(value) >= 0;

function isSound(chunk: Exclude<Chunk, { type: 'usage' }>): boolean {
  if ('text' in chunk) return isText(chunk.text);
  if (chunk.type === 'block-end')
    return [chunk.name, ...REPLAYED.map((key) => chunk.replay?.[key])].every((value) => isText(value ?? ''));
  if (chunk.type === 'finish') return isText(chunk.reason);
  const { block } = chunk;
  return block.type === 'tool-call' ? isText(block.id) && isText(block.name) : isText(block.type);
}

/** Also adds the cost, since every layer of generators slows a fast stream. */
export async function* checked(
  chunks: AsyncIterable<Chunk>,
  label: string,
  tariff: Tariff,
): AsyncGenerator<Chunk> {
  let length = 0;
  try {
    for await (const chunk of chunks) {
      if (chunk.type === 'usage') {
        // The reply is paid for and may be good, so it stays, as one that came without counts.
        const { usage } = chunk;
        if (hasSoundCounts(usage) && isCost(usage.costUsd)) yield { ...chunk, usage: priced(usage, tariff) };
        continue;
      }
      if (!isSound(chunk)) throw new TypeError(`a ${chunk.type} has a value of the wrong type`);
      if ('text' in chunk && (length += chunk.text.length) > MAX_CHARACTERS)
        throw new ModelError('INVALID_REQUEST', `${label} sent a reply of over 16 million characters.`);
      yield chunk;
    }
  } catch (error) {
    // An adapter that finds a number where a list belongs throws one too.
    if (!(error instanceof TypeError)) throw error;
    throw new ModelError('TRANSPORT', `${label} sent a damaged piece of its reply (${error.message}).`);
  }
}
