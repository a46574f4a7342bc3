// What the editor and SDK surfaces share: a session that a program prompts, and whose questions it answers.
import type { Counterpart } from '../../../contracts/conversation.ts';
import { definePlugin, type Context } from '../../../kernel/index.ts';
import { DshError, UsageError } from '../../../util/errors.ts';
import { realFolder } from '../../../util/real-path.ts';
import { converse } from './conversation.ts';
import { Relay } from './relay.ts';

function storedHere({ sessionStore, host }: Context, name: string): string {
  const id = sessionStore.resolve(name);
  const folder = realFolder(sessionStore.summarize(id).cwd) ?? host.workspace;
  if (folder === host.workspace) return id;
  throw new UsageError('OTHER_FOLDER', `Session ${id} belongs to ${folder}. Resume it with that as the cwd.`);
}

async function open(ctx: Context, relay: Relay, counterpart: Counterpart, resume?: string) {
  const sessionId = resume === undefined ? undefined : storedHere(ctx, resume);
  if (relay.counterpart) throw new DshError('SESSION_OPEN', 'A session is already open. Close it first.');
  relay.connect(counterpart);
  // Listening comes first, since starting a session logs events too.
  const stopListening = ctx.on('session/event', ({ header }, event) => {
    const tell = async () => await counterpart.onEvent?.(event);
    if (!header.delegationDepth) tell().catch((error: unknown) => ctx.fiber.report(error));
  });
  const release = async () => {
    await stopListening();
    relay.counterpart = undefined;
  };
  try {
    const agent = await (sessionId ? ctx.agents.resume(sessionId) : ctx.agents.create());
    return converse(ctx, agent, relay, release);
  } catch (error) {
    await release();
    throw error;
  }
}

export default definePlugin({
  name: 'conversation',
  apply(ctx) {
    const relay = new Relay();
    // `interact` comes first and needs nothing, so that plugins find it while they load.
    ctx.provide('interact', relay.interact());
    ctx.plugin({
      name: 'conversations',
      inject: ['host', 'agents', 'sessionStore'],
      apply: (own) =>
        own.provide('conversations', {
          open: (counterpart, resume) => open(own, relay, counterpart, resume),
          renderers: relay.renderers,
        }),
    });
  },
});
