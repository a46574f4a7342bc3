// Has the model summarise a span. Usually that is one request, whose prefix the provider has cached. A span that
// fits no request is read in pieces, each together with the summary so far.
import { ModelError, type AsideReply } from '../../../contracts/llm.ts';
import { addUsage, reminder, type Message, type Usage } from '../../../contracts/message.ts';
import { estimate } from '../../../shared/estimate.ts';
import { DshError } from '../../../util/errors.ts';
import { clipExchange, countFitting, exchangesOf } from './spans.ts';

const SMALLEST_PIECE_TOKENS = 200;

const instruction = (focus?: string) =>
  reminder(
    'compaction',
    `Summarise the conversation so far, for yourself: you will carry on from the summary alone. Call no tool. Merge any earlier summary into it. The user's messages are kept for you, so do not copy them. Be exact about paths, names, commands and error text, and about what was verified and what was not. Use these headings: Intent, Concepts, Files, Errors, Pending work, Current work, Next step, Critical context.${focus ? `\nThe user asks you to focus on: ${focus}` : ''}`.toWellFormed(),
  );

function checked({ text, finish }: AsideReply): string {
  if (finish === 'max-tokens')
    throw new DshError('BAD_SUMMARY', 'The summary was cut off by the output limit.');
  if (finish !== 'stop' || !text.trim()) throw new DshError('BAD_SUMMARY', 'The model wrote no summary.');
  return text.toWellFormed();
}

interface Summarizing {
  span: readonly Message[];
  /** How much history one request may hold, in estimated tokens. */
  room: number;
  focus?: string;
  ask: (messages: Message[]) => Promise<AsideReply>;
}

export async function summarize({
  span,
  room,
  focus,
  ask,
}: Summarizing): Promise<{ summary: string; usage?: Usage }> {
  const unread = exchangesOf(span);
  let summary = '';
  let usage: Usage | undefined;
  while (unread.length > 0) {
    const lead = [
      reminder('compaction', summary ? `The summary so far:\n${summary}` : 'The conversation continues.'),
    ];
    if (!summary && unread[0]?.[0]?.role === 'user') lead.pop();
    const free = Math.max(room - estimate(lead), SMALLEST_PIECE_TOKENS);
    const count = countFitting(unread, free);
    const piece = count > 0 ? unread.slice(0, count).flat() : clipExchange(unread[0] ?? [], free);
    try {
      const reply = await ask([...lead, ...piece, instruction(focus)]);
      summary = checked(reply);
      usage = addUsage(usage, reply.usage);
      unread.splice(0, Math.max(count, 1));
    } catch (error) {
      const isTooLong = error instanceof ModelError && error.code === 'CONTEXT_WINDOW_EXCEEDED';
      if (!isTooLong || free <= SMALLEST_PIECE_TOKENS) throw error;
      room = Math.min(room, estimate([...lead, ...piece])) / 2;
    }
  }
  return { summary, usage };
}
