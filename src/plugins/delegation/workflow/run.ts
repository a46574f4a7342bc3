// One run of a workflow, from its first event to its last.
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { joinSections } from '../../../util/text.ts';
import { hireCrew } from './crew.ts';
import { GLOBALS } from './globals.ts';
import type { Caps, Workflow } from './index.ts';
import { closeInterrupted, readJournal, workSoFar } from './journal.ts';

export async function runWorkflow(ctx: Context, caps: Caps, workflow: Workflow, run: ToolRun) {
  const { script, meta, args = {} } = workflow;
  const { agent, signal } = run;
  const { session } = agent;
  const [runId, { name }] = [randomId(), meta];
  const crew = hireCrew(ctx, run, runId, caps, meta);
  session.append('tool-workflow/run-start', { runId, name });
  const { value = null, failure } = await ctx.scripts.run({
    agent,
    signal,
    code: script,
    globals: GLOBALS,
    input: { args, maxItems: caps.maxItems },
    mayWaitLong: true,
    async answer(kind, given, ended) {
      if (kind === 'agent') return crew.ask(given, ended);
      if (kind === 'phase') crew.show({ phase: String(given), line: undefined });
      else crew.note(`The script threw ${String(given)}`);
      return null;
    },
    onPrint: (line) => crew.show({ line }),
  });

  if (signal.aborted) await closeInterrupted(ctx, agent, { runId, name });
  signal.throwIfAborted();
  const stopReason = failure === undefined ? 'completed' : 'error';
  session.append('tool-workflow/run-end', { runId, stopReason });
  if (failure !== undefined) {
    const work = workSoFar(readJournal(session, name));
    const report = joinSections(`The workflow failed. ${failure}`, ...crew.problems, work);
    throw new DshError('SCRIPT_FAILED', report);
  }
  const { agents, reused, failed } = crew.counts;
  const problems = crew.problems.length > 0 ? crew.problems : undefined;
  return { agents, reused: reused || undefined, failed: failed || undefined, problems, result: value };
}
