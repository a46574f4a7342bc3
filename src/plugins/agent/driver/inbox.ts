// The inbox is a fold of the log, which is why waiting messages survive a crash.
import type { Inbox } from '../../../contracts/agent.ts';
import type { Message } from '../../../contracts/message.ts';
import type { Fold } from '../../../contracts/session.ts';

export const QUEUES = ['next-turn', 'next-step'] as const;

export const inboxFold: Fold<Inbox> = {
  init: () => ({ 'next-turn': [], 'next-step': [] }),
  apply(inbox, { type, data }) {
    if (type === 'agent/inbox/spliced') {
      const { target, start, removedCount = 0, inserted } = data;
      return { ...inbox, [target]: inbox[target].toSpliced(start, removedCount, ...inserted) };
    }
    if (type !== 'user/message') return inbox;
    const isWaiting = ({ id }: Message) => id !== data.id;
    return {
      'next-turn': inbox['next-turn'].filter(isWaiting),
      'next-step': inbox['next-step'].filter(isWaiting),
    };
  },
};
