// Decides when to compact: as the context fills, when a provider says that it has overflowed, and on request.
import * as v from 'valibot';
import type { Agent, StepContext } from '../../../contracts/agent.ts';
import type { Compaction } from '../../../contracts/compaction.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { countFold, measure } from '../../../shared/context-size.ts';
import { estimate } from '../../../shared/estimate.ts';
import { tellUser, warnUser } from '../../../shared/notices.ts';
import { chooseModelFor } from '../../../shared/step.ts';
import { abortable } from '../../../util/abort.ts';
import { DshError } from '../../../util/errors.ts';
import type { Job } from './compact.ts';
import { unansweredIn } from './spans.ts';

/** Stopping just under the threshold would compact, and lose the provider's cache, at every step. */
const HEADROOM = 0.1;
/** The user who undid a compaction wants that context for as long as it can fit. */
const THRESHOLD_AFTER_UNDO = 0.97;

const share = (fallback: number) => v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(1)), fallback);

/** Summarising around a message that is itself the trouble would only yield an answer to something else. */
function rejectOversizedMessage({ here, tokens, window }: Job): void {
  const size = estimate(
    unansweredIn(here.agent.session.deriveMessages()).filter(({ source }) => source.kind === 'user'),
  );
  if (size < 0.7 * Math.min(tokens, window)) return;
  const limit = size > window ? ` (${window} at most)` : '';
  const sizes = `The message has about ${Math.round(size)} tokens, which is more than the model takes${limit}.`;
  throw new DshError('MESSAGE_TOO_LONG', `${sizes} Save the long part to a file, and name that in the task.`);
}

export default definePlugin({
  name: 'compaction',
  inject: ['sessions', 'llm', 'tools', 'systemPrompt'],
  Config: v.strictObject({ threshold: share(0.8), keep: share(0.16) }),
  apply(ctx, config) {
    const countOf = ctx.sessions.fold(countFold);
    /** The turn in which a compaction did not help, and the step in which an overflow was last answered. */
    const setbacks = new WeakMap<Agent, { turn?: number; overflow?: string }>();
    const noteSetback = (agent: Agent, setback: object) =>
      setbacks.set(agent, { ...setbacks.get(agent), ...setback });
    const run = async (job: Job) => (await import('./compact.ts')).compact(ctx, job);
    const warn = (error: string) => warnUser(ctx, `Could not compact the conversation. ${error}`);

    async function jobFor(here: StepContext): Promise<Job> {
      const { session } = here.agent;
      const model = ctx.llm.pin(await chooseModelFor(here, ctx.llm));
      const window = model.info.contextWindow ?? Infinity;
      const tokens = measure(session, countOf(session));
      return {
        here,
        model,
        window,
        tokens,
        goal: window * (config.threshold - HEADROOM),
        keep: window * config.keep,
      };
    }

    function thresholdOf({ session }: Agent): number {
      const wasUndone =
        (session.last('compaction/undo')?.seq ?? -1) > (session.last('compaction/start')?.seq ?? -1);
      return wasUndone ? Math.max(THRESHOLD_AFTER_UNDO, config.threshold) : config.threshold;
    }

    const isFull = (agent: Agent, tokens: number, window = Infinity) => tokens >= window * thresholdOf(agent);

    async function makeRoom(here: StepContext, entering: number): Promise<void> {
      const { agent, turn } = here;
      const { session } = agent;
      if (setbacks.get(agent)?.turn === turn || session.deriveMessages().length === 0) return;
      // `agent/request` is asked only for a request, so the first look goes by the chosen model and the last used.
      const tokens = measure(session, countOf(session)) + entering;
      const [chosen, used] = [ctx.llm.select(session), session.last('request/context')?.data];
      // A local server may tell its window only once the first request has loaded the model.
      const isKnown = here.step > 2 && chosen.provider === used?.provider && chosen.model === used.model;
      const models = isKnown ? [used] : [ctx.llm.pin(chosen).info, used];
      if (!models.some((model) => isFull(agent, tokens, model?.contextWindow))) return;
      const job = await jobFor(here);
      if (!isFull(agent, tokens, job.window)) return;
      const { shrank, error } = await run({ ...job, goal: job.goal - entering });
      if (error !== undefined || !shrank) noteSetback(agent, { turn });
      if (error !== undefined) warn(error);
    }

    // Outermost, so that instructions and facts see what compaction has hidden, and enter again.
    ctx.on('agent/pre-step', (step, next) => makeRoom(step, estimate(step.messages)).then(() => next()), {
      prepend: true,
    });

    ctx.on('agent/request-error', async (failed, next) => {
      const overflow = `${failed.turn}.${failed.step}`;
      if (
        failed.error.code !== 'CONTEXT_WINDOW_EXCEEDED' ||
        setbacks.get(failed.agent)?.overflow === overflow
      )
        return next();
      noteSetback(failed.agent, { overflow });
      // Either the count or the window was wrong, and all that is known is that this much is too much.
      const job = await jobFor(failed);
      rejectOversizedMessage(job);
      const { shrank, error } = await run({
        ...job,
        window: Math.min(job.window, job.tokens),
        keep: 0,
        thorough: true,
      });
      if (error !== undefined) warn(error);
      if (!shrank) return next();
      return 'retry';
    });

    const compaction: Compaction = {
      threshold: thresholdOf,
      compact: (agent, focus) =>
        agent.maintain(async (signal) => {
          const { turn = 0, step = 0 } = agent.session.last('step/end')?.data ?? {};
          const job = await jobFor({ agent, signal, turn, step });
          const { shrank, error } = await run({
            ...job,
            keep: Math.min(job.window, job.tokens) * config.keep,
            thorough: true,
            focus,
          });
          await agent.session.flush();
          if (!shrank)
            throw new DshError(
              'NOT_COMPACTED',
              `Nothing was compacted. ${error ?? 'The conversation is too short.'}`,
            );
        }),
      undo: (agent) =>
        agent.maintain(async () => {
          (await import('./undo.ts')).undoCompaction(agent.session);
          await agent.session.flush();
        }),
    };
    ctx.provide('compaction', compaction);

    async function compactAfterTurn(agent: Agent, signal: AbortSignal, focus?: string): Promise<void> {
      if (agent.phase === 'running') tellUser(ctx, 'The conversation will be compacted when this turn ends.');
      while (agent.phase === 'running') await abortable(agent.idle(), signal);
      return compaction.compact(agent, focus);
    }

    ctx.plugin({
      name: 'compact-command',
      inject: ['commands'],
      apply: ({ commands }) =>
        commands.register({
          name: 'compact',
          usage: '[focus | undo]',
          description: 'Summarise the conversation to make room, or undo that',
          run({ agent, args, signal }) {
            if (args.toLowerCase() === 'undo') return compaction.undo(agent);
            const done = compactAfterTurn(agent, signal, args || undefined);
            // Or a goal would start its next round first.
            agent.hold(done);
            return done;
          },
        }),
    });
  },
});
