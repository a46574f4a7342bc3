// How full the context is: the provider's last count, and an estimate for what came since.
import type { Block, Message } from '../../../contracts/message.ts';
import type { Fold, Session } from '../../../contracts/session.ts';

/** Bytes rather than characters, since a Chinese character costs about three times a Latin one. */
export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;

const estimates = new WeakMap<Message, number>();

function bytesOf(block: Block): number {
  if (block.type === 'tool-result') return block.content.reduce((sum, part) => sum + bytesOf(part), 0);
  return Buffer.byteLength(block.type === 'tool-call' ? block.name + block.arguments : block.text);
}

function estimateOne(message: Message): number {
  let tokens = estimates.get(message);
  if (tokens === undefined) {
    tokens =
      TOKENS_PER_MESSAGE + message.content.reduce((sum, block) => sum + bytesOf(block), 0) / BYTES_PER_TOKEN;
    estimates.set(message, tokens);
  }
  return tokens;
}

export const estimate = (messages: readonly Message[]): number =>
  messages.reduce((sum, message) => sum + estimateOne(message), 0);

export function estimateHeader(session: Session): number {
  const header = session.last('request/header')?.data.header;
  return header ? Buffer.byteLength(header.system + JSON.stringify(header.tools)) / BYTES_PER_TOKEN : 0;
}

/** What the provider counted up to and including one reply, for as long as the history before it is unchanged. */
export type Count = { messageId: string; tokens: number } | undefined;

export const countFold: Fold<Count> = {
  init: () => undefined,
  apply(count, { type, data, surfaceOp }) {
    if (type === 'surface/restore' || typeof surfaceOp === 'object') return undefined;
    if (type !== 'assistant/message' || !data.usage?.inputTokens) return count;
    return { messageId: data.message.id, tokens: data.usage.inputTokens + data.usage.outputTokens };
  },
};

export function measure(session: Session, count: Count): number {
  const messages = session.deriveMessages();
  const counted = count ? messages.findLastIndex(({ id }) => id === count.messageId) : -1;
  return (
    (count && counted !== -1 ? count.tokens : estimateHeader(session)) + estimate(messages.slice(counted + 1))
  );
}
