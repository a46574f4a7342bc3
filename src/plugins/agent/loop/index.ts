// The loop: claim input, ask the model, run its calls, decide. Everything else attaches to its events.
import type { StepContext, StepEntry, Turn } from '../../../contracts/agent.ts';
import {
  blocksOf,
  reminder,
  toolResultMessage,
  type Message,
  type ToolCallBlock,
} from '../../../contracts/message.ts';
import type { TurnEndReason } from '../../../contracts/session.ts';
import { definePlugin, type Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { askModel } from './request.ts';

const CUT_OFF =
  'Your last reply reached the output limit and was cut off, so none of its tool calls ran. Carry on in smaller pieces.';
const BROKEN_OFF = 'Your last reply was broken off. Carry on.';

async function runTurn(ctx: Context, { claim, ...turnContext }: Turn): Promise<TurnEndReason> {
  const { agent, turn, signal } = turnContext;
  const { session } = agent;
  const hasInput = () => agent.inbox['next-step'].length > 0;

  for (let step = 1; ; step++) {
    const here = { ...turnContext, step };
    const entry = await admit(here, claim());
    if (entry.rejected !== undefined) return { kind: 'blocked', message: entry.rejected };

    session.append('step/start', { turn, step });
    for (const message of entry.messages) session.append('user/message', message);
    // A retry brings no input, and providers refuse a history that ends in a reply, or take it for a prefill.
    if (session.deriveMessages().at(-1)?.role === 'assistant')
      session.append('user/message', reminder('loop', BROKEN_OFF));
    const { message, finish } = await askModel(ctx, here, () => readmitContext(here));
    const calls = blocksOf(message, 'tool-call');
    const isOver = calls.length === 0 || (await runCalls(ctx, here, calls));
    if (finish === 'max-tokens') session.append('user/message', reminder('loop', CUT_OFF));
    session.append('step/end', { turn, step });

    signal.throwIfAborted();
    if (finish === 'max-tokens') return { kind: 'max-tokens' };
    if (finish === 'refused')
      throw new DshError('REFUSED', "The provider's content filter stopped the reply. Try other words.");
    if (!isOver || hasInput()) continue;
    await agent.ctx.serial('agent/turn-stopping', here);
    if (!hasInput()) return { kind: 'completed' };
  }
}

/** Lets listeners add to the claimed input, change it or reject it, and brings the inbox in line. */
async function admit(here: StepContext, claimed: Message[]): Promise<StepEntry> {
  const { agent, signal } = here;
  const entry = await agent.ctx.waterfall('agent/pre-step', { ...here, messages: claimed }, ({ messages }) =>
    Promise.resolve({ messages }),
  );
  signal.throwIfAborted();
  const isIn = (list: readonly Message[], { id }: Message) => list.some((other) => other.id === id);
  const waiting = Object.values(agent.inbox).flat();
  const entering = entry.rejected === undefined ? entry.messages : [];
  for (const message of claimed) if (!isIn(entering, message)) agent.withdraw(message.id);
  if (entry.rejected !== undefined) return entry;
  // The user may have taken a message back while the listeners ran.
  const messages = entering.filter((message) => isIn(waiting, message) || !isIn(claimed, message));
  // Listeners add what they have read, such as instruction files, skills and attachments.
  const credentials = agent.ctx.get('credentials');
  return { messages: messages.map((message) => credentials?.redact(message) ?? message) };
}

/** When a step's history is rewritten under it, listeners get to add again what they no longer find there. */
async function readmitContext(here: StepContext): Promise<void> {
  const entry = await admit(here, []);
  if (entry.rejected !== undefined) throw new DshError('BLOCKED', entry.rejected);
  for (const message of entry.messages) here.agent.session.append('user/message', message);
}

/** Says whether a result ends the turn. */
async function runCalls(
  ctx: Context,
  { agent, signal, turn, step }: StepContext,
  calls: ToolCallBlock[],
): Promise<boolean> {
  const { session } = agent;
  let isOver = false;
  await ctx.tools.run({
    agent,
    signal,
    calls,
    onStart({ callId, name, arguments: text }, card) {
      session.append('tool/call', { turn, step, callId, name, arguments: text, meta: card });
      session.write();
    },
    onResult({ callId }, { text, images, error, card, context = [], endsTurn = false }) {
      isOver ||= endsTurn;
      const message = toolResultMessage(callId, text, error !== undefined, images);
      session.append('tool/result', { turn, step, message, error, meta: card });
      for (const note of context) agent.inject(note);
    },
  });
  return isOver;
}

export default definePlugin({
  name: 'loop',
  inject: ['llm', 'tools', 'systemPrompt'],
  apply(ctx) {
    ctx.provide('agentLoop', { runTurn: (turn) => runTurn(ctx, turn) });
  },
});
