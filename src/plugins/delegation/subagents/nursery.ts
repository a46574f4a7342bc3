// Starts children, and sees that each parent hears once how its child's work ended.
import { rootOf, type Agent } from '../../../contracts/agent.ts';
import type { LogEvents } from '../../../contracts/session.ts';
import type {
  ChildRecord,
  Subagent,
  SubagentProvider,
  SubagentRequest,
  SubagentResult,
} from '../../../contracts/subagents.ts';
import type { Context, ScopedRegistry } from '../../../kernel/index.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { takingTurns } from '../../../util/in-turn.ts';
import { memoized } from '../../../util/memo.ts';
import { admit, type Limits } from './admit.ts';
import { Child } from './child.ts';
import { outcomeCard, outcomeMessage, taskMessage } from './messages.ts';
import { prepare } from './prepare.ts';

interface Launch {
  signal?: AbortSignal;
  isContinuable: boolean;
  /** Of the stored child to continue. */
  id?: string;
  onChange?: (child: Subagent) => void;
}

const descendsFrom = (agent: Agent | undefined, ancestor: Agent): boolean =>
  agent !== undefined && (agent === ancestor || descendsFrom(agent.parent, ancestor));

export function createNursery(ctx: Context, providers: ScopedRegistry<SubagentProvider>, limits: Limits) {
  /** Each child, and once it has started, what settles when it is gone. */
  const children = new Map<Child, Promise<unknown> | undefined>();
  const turnsOf = memoized(takingTurns);

  /** The descendants of a child in a worktree are in that tree's nursery. */
  const inOtherTree = ({ agent }: Child): Subagent[] =>
    agent && agent.ctx.kernel !== ctx.kernel ? (agent.ctx.get('subagents')?.live(agent) ?? []) : [];

  const live = (ancestor: Agent): Subagent[] =>
    [...children].flatMap(([child, done]) =>
      done && descendsFrom(child.parent, ancestor) ? [child, ...inOtherTree(child)] : [],
    );

  function conclude(child: Child, start: LogEvents['subagent/start'], result: SubagentResult): void {
    const { id, parent, stopping, isSingledOut, unread } = child;
    parent.ctx.emit('subagent/change', child, true);
    parent.session.append('subagent/end', { id, stopReason: result.stopReason, usage: result.usage });
    if (!start.background) return;
    const message = outcomeMessage(ctx.host, start, result, unread);
    // Whoever stopped the work does not want its end to start more. But a subagent has nobody else to wake it.
    if (!stopping.signal.aborted || (isSingledOut && parent.parent)) parent.steer(message);
    else parent.inject(message);
    parent.session.append('transcript/card', { card: outcomeCard(child.label, result, child) });
  }

  async function launch(request: SubagentRequest, { signal, isContinuable, id, onChange }: Launch) {
    const { parent, label, callId } = request;
    signal?.throwIfAborted();
    const atWork = [...children.keys()].filter((other) => rootOf(other.parent) === rootOf(parent)).length;
    const { provider, depthLimit } = admit(providers, limits, request, { isContinuable, atWork });
    const child = new Child(request, isContinuable, onChange);
    const stop = () => child.stopping.abort();
    const stopListening = parent.ctx.on('agent/cancelled', (_, cause) => {
      if (cause !== 'parent') stop();
    });
    const forget = () => {
      children.delete(child);
      signal?.removeEventListener('abort', stop);
      void stopListening();
    };
    signal?.addEventListener('abort', stop);
    children.set(child, undefined);
    const work = await prepare(ctx, provider, child, { ...request, depthLimit }, id).catch(
      (error: unknown) => {
        forget();
        throw error;
      },
    );
    // One that can be continued outlives the call that started it.
    if (isContinuable) signal?.removeEventListener('abort', stop);

    const { data: start } = parent.session.append('subagent/start', {
      id: child.id,
      label,
      provider: provider.name,
      continuable: isContinuable || undefined,
      background: isContinuable || request.background ? true : undefined,
      callId,
      from: child.agent?.session.length,
    });
    const done = work()
      .catch((error: unknown) => ({ output: '', stopReason: 'error' as const, diagnostic: messageOf(error) }))
      .then((result): SubagentResult => {
        forget();
        conclude(child, start, result);
        return result;
      });
    children.set(child, done);
    parent.hold(isContinuable ? done.catch((error: unknown) => ctx.fiber.report(error)) : done);
    child.show(undefined);
    return { id: child.id, done };
  }

  async function deliver(
    parent: Agent,
    { id, provider, label }: ChildRecord,
    prompt: string,
    signal?: AbortSignal,
  ) {
    const [child, done] = [...children].find(([each]) => each.id === id) ?? [];
    if (child?.agent && !child.isAtRest && !child.stopping.signal.aborted) {
      child.agent.followup(taskMessage(prompt));
      child.agent.session.write();
      return;
    }
    await done;
    await launch({ parent, provider, label, prompt }, { signal, id, isContinuable: true });
  }

  function send(parent: Agent, id: string, message: string, signal?: AbortSignal): Promise<void> {
    const records = ctx.subagents.children(parent);
    const record = records.find((each) => each.id === id);
    // A parent's messages go one at a time, so that two cannot both resume the same child.
    if (record) return turnsOf(parent)(() => deliver(parent, record, message, signal));
    const known = records.map((each) => each.id).join(', ') || 'none';
    throw new DshError(
      'UNKNOWN_SUBAGENT',
      `${id} is no subagent of yours that can be continued. Those are: ${known}.`,
    );
  }

  return { live, launch, send };
}

export type Nursery = ReturnType<typeof createNursery>;
