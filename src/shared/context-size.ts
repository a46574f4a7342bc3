// How full the context is: the provider's last count, and an estimate for what came since.
import type { Fold, Session } from '../contracts/session.ts';
import { estimate, estimateHeader } from './estimate.ts';

/** What the provider counted up to and including one reply, for as long as the history before it is unchanged. */
type Count = { messageId: string; tokens: number } | undefined;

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
