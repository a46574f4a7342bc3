// The hooks around a session and its turns, and what their answers do.
import type { Agent } from '../../../contracts/agent.ts';
import { textOf, type Message } from '../../../contracts/message.ts';
import type { Context } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { contextIn, note, stopIn, verdictOf, type HookAnswer } from './answer.ts';
import type { Point } from './definitions.ts';
import type { RunHooks } from './runner.ts';

const MOST_STOPS_BLOCKED = 8;

const isChild = ({ parent }: Agent) => parent !== undefined;
const kindOf = ({ session }: Agent) => session.header.agentPreset ?? 'general-purpose';
const childFields = (agent: Agent) => isChild(agent) && { agent_id: agent.id, agent_type: kindOf(agent) };

/** Hooks that run beside the agent's work. Those of its start are awaited by its next step, and not by the screen. */
function followSession(run: RunHooks, agent: Agent, how: 'new' | 'resume') {
  let abort = new AbortController();
  let pending: Promise<Message[]> = Promise.resolve([]);
  function begin(point: Point, subject: string, fields: object): Promise<HookAnswer[]> {
    const occasion = { agent, signal: abort.signal, subjects: [subject], fields: () => fields };
    // The log takes no event from one of its listeners.
    const running = Promise.resolve().then(() => run(point, occasion));
    return running.catch((error: unknown) => (agent.ctx.fiber.report(error), []));
  }
  function start(source: string): void {
    const running = isChild(agent)
      ? begin('SubagentStart', kindOf(agent), { ...childFields(agent) })
      : begin('SessionStart', source, { source });
    pending = running.then((answers) => contextIn(answers, { withPlain: true }));
  }

  start(how === 'new' ? 'startup' : 'resume');
  agent.ctx.effect(() => () => abort.abort());
  agent.ctx.on('session/event', (session, { type, data }) => {
    if (session !== agent.session) return;
    if (type === 'compaction/summary') start('compact');
    if (type === 'compaction/start') {
      const trigger = agent.phase === 'maintenance' ? 'manual' : 'auto';
      void begin('PreCompact', trigger, { trigger, custom_instructions: '' });
    } else if (type === 'approval/asked') {
      const message = `dsh needs your permission to use ${data.toolName}`;
      void begin('Notification', 'permission_prompt', { notification_type: 'permission_prompt', message });
    }
  });
  return async function takeContext(signal: AbortSignal): Promise<Message[]> {
    const giveUp = () => (abort.abort(), (abort = new AbortController()));
    signal.addEventListener('abort', giveUp);
    const taken = pending;
    pending = Promise.resolve([]);
    return taken.finally(() => signal.removeEventListener('abort', giveUp));
  };
}

async function refusalIn(
  ctx: Context,
  answers: HookAnswer[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const { decision, reason } = verdictOf(answers);
  const refusal = stopIn(answers) ?? (decision === 'deny' ? reason : undefined);
  if (refusal !== undefined) return `A hook refused the message: ${refusal}`;
  if (!answers.some(({ excuse }) => excuse)) return undefined;
  const choices = [
    { id: 'once', key: 'y', label: 'send it' },
    { id: 'always', key: 'a', label: 'send it, and pass over its failures until dsh ends' },
    { id: 'deny', key: 'n', label: 'do not send it' },
  ];
  const question = {
    title: 'Send the message without its check?',
    facts: [{ label: 'Reason', text: reason }],
    choices,
  };
  const { id = 'deny' } = (await ctx.get('interact')?.select(question, signal)) ?? {};
  if (id === 'always') for (const { excuse } of answers) excuse?.();
  return id === 'deny'
    ? 'The message was not sent, since a hook that checks it failed. Mend or remove the hook.'
    : undefined;
}

export function attachToSessions(ctx: Context, run: RunHooks): void {
  const followed = new WeakMap<Agent, ReturnType<typeof followSession>>();
  const stopsBlocked = new WeakMap<Agent, number>();

  ctx.on('agent/session-start', (agent, how) => void followed.set(agent, followSession(run, agent, how)));
  ctx.on('agent/pre-step', async ({ agent, signal, step, messages }, next) => {
    if (step === 1) stopsBlocked.delete(agent);
    const answers: HookAnswer[] = [];
    const atStart = (await followed.get(agent)?.(signal)) ?? [];
    for (const message of isChild(agent) ? [] : messages.filter(({ source }) => source.kind === 'user')) {
      const fields = () => ({ prompt: textOf(message) });
      answers.push(...(await run('UserPromptSubmit', { agent, signal, fields })));
    }
    const rejected = await refusalIn(ctx, answers, signal);
    const entry = rejected === undefined ? await next() : { rejected };
    if (entry.rejected === undefined)
      return { messages: [...atStart, ...entry.messages, ...contextIn(answers, { withPlain: true })] };
    for (const message of atStart) agent.inject(message);
    return entry;
  });
  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    const blocked = stopsBlocked.get(agent) ?? 0;
    const last = agent.session.last('assistant/message')?.data.message;
    const fields = () => ({
      stop_hook_active: blocked > 0,
      last_assistant_message: last && textOf(last),
      ...childFields(agent),
    });
    if (isChild(agent)) await run('SubagentStop', { agent, signal, fields, subjects: [kindOf(agent)] });
    const answers = isChild(agent) ? [] : await run('Stop', { agent, signal, fields });
    const { decision, reason } = verdictOf(answers);
    if (decision !== 'deny' || stopIn(answers) !== undefined) return;
    stopsBlocked.set(agent, blocked + 1);
    const text = `A Stop hook has asked for more ${MOST_STOPS_BLOCKED} times in a row, so the turn ends: ${reason}`;
    if (blocked >= MOST_STOPS_BLOCKED) warnUser(ctx, text);
    else agent.steer(note(`A hook asks you to go on: ${reason}`, `Stop hook: ${reason}`));
  });
  ctx.on('agent/session-end', async (agent) => {
    const { signal } = new AbortController();
    if (!isChild(agent)) await run('SessionEnd', { agent, signal, fields: () => ({ reason: 'other' }) });
  });
}
