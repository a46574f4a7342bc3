// After dsh died with a child at work, the child's own log says how far it got and what it used.
import type { Agent } from '../../../contracts/agent.ts';
import { addUsage, type Usage } from '../../../contracts/message.ts';
import { usageBeside } from '../../../contracts/meter.ts';
import type { LogEvent, LogEvents, TurnEndReason } from '../../../contracts/session.ts';
import type { SubagentProvider, SubagentResult } from '../../../contracts/subagents.ts';
import type { Context, ScopedRegistry } from '../../../kernel/index.ts';
import { messageOf } from '../../../util/errors.ts';
import type { Json } from '../../../util/json.ts';
import { joinSections } from '../../../util/text.ts';
import { endingOf, INTERRUPTED, lastWords, outcomeCard, outcomeMessage } from './messages.ts';
import type { Standing } from './records.ts';

type Start = LogEvents['subagent/start'];

function resultIn(events: Iterable<LogEvent>): SubagentResult {
  let output = '';
  let structured: Json | undefined;
  let usage: Usage | undefined;
  let reason: TurnEndReason | undefined;
  let ownAtWork = 0;
  try {
    for (const event of events) {
      const { type, data } = event;
      usage = addUsage(usage, type === 'assistant/message' ? data.usage : usageBeside(event));
      if (type === 'assistant/message') output = lastWords(output, data.message);
      else if (type === 'structured-output/answer') structured = data.answer;
      else if (type === 'subagent/start') ownAtWork++;
      else if (type === 'subagent/end') ownAtWork--;
      else if (type === 'turn/end') reason = data.reason;
      else if (type === 'turn/start' || type === 'agent/inbox/spliced') reason = undefined;
    }
  } catch (error) {
    reason = { kind: 'blocked', message: messageOf(error) };
  }
  return { output, structured, usage, ...endingOf(ownAtWork > 0 ? undefined : reason) };
}

function outsideResult({ session }: Agent, id: string): SubagentResult {
  for (const { type, data } of session.events())
    if (type === 'subagent/answer' && data.id === id)
      return { output: data.output, usage: data.usage, stopReason: 'completed' };
  return { output: '', ...INTERRUPTED };
}

export function recovery({ host, sessionStore }: Context, providers: ScopedRegistry<SubagentProvider>) {
  function* eventsOf(id: string, from: number) {
    yield* sessionStore.inspect(id).read(from);
  }

  async function storedResult(parent: Agent, { id, from, provider: name }: Start): Promise<SubagentResult> {
    if (from === undefined) return outsideResult(parent, id);
    const result = resultIn(eventsOf(id, from));
    const provider = providers.get(parent.ctx.scope, name);
    const place = provider?.open && (await provider.whereabouts?.(id).catch(messageOf));
    return { ...result, output: joinSections(result.output, place) };
  }

  async function recover(parent: Agent, record: Standing): Promise<void> {
    const result = await storedResult(parent, record);
    const { stopReason, usage } = result;
    if (!record.hasEnded) parent.session.append('subagent/end', { id: record.id, stopReason, usage });
    if (!record.owesOutcome) return;
    parent.inject(outcomeMessage(host, record, result));
    parent.session.append('transcript/card', { card: outcomeCard(record.label, result) });
  }

  return { storedResult, recover };
}
