// One run of a workflow, from its first event to its last.
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import type { Json } from '../../../util/json.ts';
import { joinSections } from '../../../util/text.ts';
import { Crew } from './crew.ts';
import { GLOBALS } from './globals.ts';
import type { Caps, Workflow } from './index.ts';
import { closeInterrupted, readJournal, workSoFar } from './journal.ts';

interface Completion {
  agents: number;
  reused?: number;
  failed?: number;
  problems?: string[];
  result: Json;
}

export async function runWorkflow(
  ctx: Context,
  caps: Caps,
  { script, meta, args = {} }: Workflow,
  run: ToolRun,
): Promise<Completion> {
  const { agent, signal } = run;
  const { session } = agent;
  const [runId, { name }] = [randomId(), meta];
  const crew = new Crew(ctx, { ...run, runId }, caps, meta, readJournal(session, name).answers);
  const say = (said: Crew['said']) => {
    Object.assign(crew.said, said);
    crew.show();
  };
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
      if (kind === 'phase') say({ phase: String(given), line: undefined });
      else crew.note(`The script threw ${String(given)}`);
      return null;
    },
    onPrint: (line) => say({ line }),
  });

  if (signal.aborted) await closeInterrupted(ctx, agent, { runId, name });
  signal.throwIfAborted();
  session.append('tool-workflow/run-end', {
    runId,
    stopReason: failure === undefined ? 'completed' : 'error',
  });
  if (failure !== undefined) {
    const work = workSoFar(readJournal(session, name));
    throw new DshError(
      'SCRIPT_FAILED',
      joinSections(`The workflow failed. ${failure}`, ...crew.problems, work),
    );
  }
  const { agents, reused, failed } = crew.counts;
  const problems = crew.problems.length > 0 ? crew.problems : undefined;
  return { agents, reused: reused || undefined, failed: failed || undefined, problems, result: value };
}
