// Goes on in a new session that ends just before one of the user's messages.
import { textOf } from '../../../contracts/message.ts';
import type { RewindPoint } from '../../../contracts/rewind.ts';
import type { Session } from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';

function cutBefore(session: Session, point: RewindPoint): { length: number; text: string } {
  let turnStart = 0;
  for (const { type, seq, data } of session.events()) {
    if (type === 'turn/start') turnStart = seq;
    if (seq === point.seq && type === 'user/message')
      return { length: point.steer ? seq : turnStart, text: textOf(data) };
  }
  throw new Error(`Event ${point.seq} is no message.`);
}

export async function forkBefore(ctx: Context, session: Session, point: RewindPoint): Promise<void> {
  const { length, text } = cutBefore(session, point);
  const id = await ctx.sessions.fork(session.id, length, { midTurn: point.steer });
  await ctx.interact.openSession(id);
  // A message is logged when it is queued, so the copy holds this one, and perhaps later ones, as waiting.
  const fork = ctx.agents.list().find((agent) => agent.id === id);
  for (const { id: waiting, source } of Object.values(fork?.inbox ?? {}).flat())
    if (source.kind === 'user') fork?.withdraw(waiting);
  ctx.interact.draft(text);
}
