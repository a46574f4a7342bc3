// Runs one prompt at a time, and sums each up.
import type { Agent } from '../../../contracts/agent.ts';
import { parseWithoutHelp, type Invocation } from '../../../contracts/commands.ts';
import type { Conversation, PromptOptions } from '../../../contracts/conversation.ts';
import { reminder, userMessage, type Message } from '../../../contracts/message.ts';
import type { RunResult } from '../../../contracts/run-result.ts';
import { demandOutput } from '../../../contracts/structured-output.ts';
import type { Context } from '../../../kernel/index.ts';
import { endedBy, INTERRUPTED, watchRun } from '../../../shared/watch-run.ts';
import { stoppable } from '../../../util/abort.ts';
import { DshError, UsageError } from '../../../util/errors.ts';
import { joinSections } from '../../../util/text.ts';
import { cardText } from '../../../view/plain.ts';
import type { Relay } from './relay.ts';

async function messageOf(ctx: Context, text: string, { images = [] }: PromptOptions): Promise<Message> {
  const message = userMessage(text.trim() ? text : 'See what is attached.');
  const content = [...message.content];
  const store = ctx.get('images');
  for (const [index, { data, name = `image ${index + 1}` }] of images.entries()) {
    if (!store) throw new UsageError('NO_SERVICE', 'An image needs the row "images", which is disabled.');
    content.push(await store.add(Buffer.from(data), name));
  }
  return { ...message, content };
}

/** What is logged of a command reaches the program as events. The rest reaches it as a notice. */
async function runCommand(
  invocation: Invocation,
  relay: Relay,
  signal: AbortSignal,
): Promise<Partial<RunResult>> {
  const { name, unlogged } = invocation.command;
  const { kind, text } = await invocation.run(signal);
  const paged = joinSections(...relay.paged.splice(0).map(cardText));
  const unheard = joinSections(paged, unlogged && text);
  if (unheard) relay.notify({ level: kind === 'error' ? kind : 'info', text: unheard });
  if (kind === 'success') return { text: joinSections(paged, text) };
  return endedBy({ code: 'COMMAND_FAILED', message: text ?? `/${name} failed.` });
}

export function converse(
  ctx: Context,
  agent: Agent,
  relay: Relay,
  release: () => Promise<void>,
): Conversation {
  let running: { stop: AbortController; done: Promise<unknown> } | undefined;
  let closing: Promise<void> | undefined;

  function check(text: unknown, hasMore = false): void {
    if (closing) throw new DshError('CLOSED', 'This session has been closed. Resume it to go on.');
    if (typeof text !== 'string' || !(text.trim() || hasMore))
      throw new UsageError('NO_TASK', 'There is no task. Give it as a text that is not empty.');
  }

  async function run(text: string, options: PromptOptions, signal: AbortSignal): Promise<RunResult> {
    const invocation = options.commands ? parseWithoutHelp(agent, text) : undefined;
    const message = await messageOf(ctx, text, options);
    const demand = await demandOutput(agent, options.schema);
    const watch = watchRun(agent, ctx);
    try {
      let shown: Partial<RunResult> = {};
      if (!signal.aborted) {
        for (const { name, text: content } of options.context ?? [])
          agent.inject(reminder('attachment', `The user attached ${name}:\n\n${content}`));
        if (invocation) shown = await runCommand(invocation, relay, signal);
        else agent.followup(message, { alone: true });
      }
      await agent.settled();
      const result = { ...(await watch.result()), ...(demand && { output: demand.value() }) };
      const said = invocation ? joinSections(shown.text, result.text) : result.text;
      return { ...result, ...shown, text: said, ...(signal.aborted && INTERRUPTED) };
    } finally {
      await Promise.all([watch.dispose(), demand?.dispose()]);
    }
  }

  async function prompt(text: string, options: PromptOptions = {}): Promise<RunResult> {
    check(text, Boolean(options.images?.length || options.context?.length));
    if (running)
      throw new DshError('AGENT_BUSY', 'A prompt is still running. Wait for it, steer it or cancel it.');
    const stop = new AbortController();
    const done = run(text, options, stop.signal).finally(() => (running = undefined));
    running = { stop, done };
    return options.signal ? stoppable(done, options.signal, cancel) : done;
  }

  function steer(text: string): void {
    check(text);
    // Waking an agent that has settled would start a turn whose result nobody awaits.
    if (agent.phase === 'idle' && !agent.isHeld) agent.inject(text);
    else agent.steer(text);
  }

  function cancel(): void {
    if (closing) return;
    running?.stop.abort();
    agent.cancel('user', { keepInbox: true });
    // What plugins have queued for the model is still true.
    for (const { id, source } of Object.values(agent.inbox).flat())
      if (source.kind === 'user') agent.withdraw(id);
  }

  async function close(): Promise<void> {
    running?.stop.abort();
    agent.cancel('disposed', { keepInbox: true });
    await running?.done.catch(() => undefined);
    await agent.dispose().finally(release);
  }

  return { agent, prompt, steer, cancel, close: () => (closing ??= close()) };
}
