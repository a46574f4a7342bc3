// `dsh -p "/name args"`. What the command shows is the answer, and a turn that it queues is the caller's to await.
import type { Agent } from '../../../contracts/agent.ts';
import type { Card } from '../../../contracts/card.ts';
import { parseWithoutHelp } from '../../../contracts/commands.ts';
import type { Failure } from '../../../contracts/llm.ts';
import { isStored } from '../../../shared/resuming.ts';
import { joinSections } from '../../../util/text.ts';
import { cardText } from '../../../view/plain.ts';

/** Gives `undefined` for input that is a message after all, as one that starts with a path is. */
export async function runCommand(
  agent: Agent,
  input: string,
  cards: Card[],
  signal: AbortSignal,
): Promise<{ shown: string; error?: Failure } | undefined> {
  const invocation = parseWithoutHelp(agent, input, 'With -p there are');
  if (!invocation) return undefined;
  const stop = agent.ctx.on('session/event', (session, { type, data }) => {
    if (session === agent.session && type === 'transcript/card') cards.push(data.card);
  });
  const { kind, text } = await invocation.run(signal);
  await stop();
  const shown = joinSections(...cards.map(cardText));
  if (kind === 'success') return { shown: joinSections(shown, text) };
  const advice =
    !isStored(agent.session) &&
    agent.ctx.get('sessionStore')?.newest() &&
    'This ran in a new session. To run it in the newest one, add -c.';
  const message = [text ?? `/${invocation.command.name} failed.`, advice].filter(Boolean).join('\n');
  return { shown, error: { code: 'COMMAND_FAILED', message } };
}
