// A one-shot subagent in the background.
import type { Subagent, SubagentRequest } from '../contracts/subagents.ts';
import type { Context } from '../kernel/index.ts';
import { DshError } from '../util/errors.ts';

/** The job is only a handle for the model. The outcome comes as any subagent's does, unless it is read here first. */
export async function runAsJob(ctx: Context, request: SubagentRequest): Promise<string> {
  const { parent, label } = request;
  const jobs = ctx.get('jobs');
  if (!jobs) throw new DshError('UNSUPPORTED', 'Background jobs are turned off. Run it in the foreground.');
  const job = await jobs.start(parent, { kind: 'subagent', label, isQuiet: true }, async () => {
    const abort = new AbortController();
    let unread = '';
    let onStart!: (child: Subagent) => void;
    const started = new Promise<Subagent>((resolve) => (onStart = resolve));
    const done = ctx.subagents
      .run({ ...request, background: true }, abort.signal, onStart)
      .then(({ output, stopReason, diagnostic }) => {
        unread = output;
        return { failed: stopReason !== 'completed', detail: diagnostic };
      });
    // What keeps it from starting is the call's own error.
    const { id } = await Promise.race([started, done.then(() => started)]);
    function read(): string {
      const outcome = parent.inbox['next-step'].find(
        ({ source }) => source.kind === 'context' && source.data?.outcomeOf === id,
      );
      if (outcome) parent.withdraw(outcome.id);
      const text = unread;
      unread = '';
      return text;
    }
    return { done, stop: () => abort.abort(), read };
  });
  return `started background job ${job.id}`;
}
