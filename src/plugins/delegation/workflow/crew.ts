// The agents of one run: within the caps, logged, and shown on the call's card.
import pLimit from 'p-limit';
import * as v from 'valibot';
import type { Subagent, SubagentRequest, SubagentResult } from '../../../contracts/subagents.ts';
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { subCallPool } from '../../../shared/sub-calls.ts';
import { labelOf, oneShotName } from '../../../shared/subagent-tool.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { canonicalJson, type Json } from '../../../util/json.ts';
import { firstLine, plural } from '../../../util/text.ts';
import type { Caps, Workflow } from './index.ts';
import { logAnswer, readJournal } from './journal.ts';

const MOST_PROBLEMS = 20;
const PROBLEM_LENGTH = 300;

const Text = v.nullish(v.string('The label, phase, provider and model of an agent are text.'));
const Options = v.strictObject(
  { label: Text, phase: Text, schema: v.nullish(v.unknown()), provider: Text, model: Text },
  'agent takes the options label, phase, schema, provider and model.',
);
const NO_PROMPT = 'agent needs a prompt, as text.';
const Task = v.object(
  { prompt: v.pipe(v.string(NO_PROMPT), v.nonEmpty(NO_PROMPT)), options: v.nullish(Options, {}) },
  NO_PROMPT,
);

/** Another program needs a grant, which only a call to its own tool can ask for. */
async function workOutside(
  { tools }: Context,
  run: ToolRun,
  request: SubagentRequest,
  seq: number,
): Promise<SubagentResult> {
  const { provider, label: description, prompt } = request;
  // A pool of its own, so that its answer does not wait for those that were asked earlier.
  const own = new AbortController();
  const subCall = subCallPool(tools, run, AbortSignal.any([run.signal, own.signal]));
  const { text, error } = await subCall(seq, oneShotName(provider), { description, prompt }).finally(() =>
    own.abort(),
  );
  if (!error) return { stopReason: 'completed', output: text };
  const diagnostic = text.replace(/^Error: /, '');
  // Going on would put the same question for every other agent.
  if (error.code === 'DENIED' || error.code === 'UNKNOWN_TOOL') throw new DshError(error.code, diagnostic);
  return { stopReason: 'error', output: '', diagnostic };
}

export function hireCrew(ctx: Context, run: ToolRun, runId: string, caps: Caps, meta: Workflow['meta']) {
  const { agent: parent } = run;
  const { session } = parent;
  const inTurn = pLimit(caps.maxConcurrent);
  const earlier = readJournal(session, meta.name).answers;
  const counts = { agents: 0, ended: 0, reused: 0, failed: 0 };
  /** The first few reasons why something yielded null. */
  const problems: string[] = [];
  /** What the script last said of its progress. */
  const said: { phase?: string; line?: string } = {};

  function note(problem: string): void {
    if (problems.length < MOST_PROBLEMS) problems.push(firstLine(problem, PROBLEM_LENGTH));
  }

  function show(news?: typeof said): void {
    const { phase, line } = Object.assign(said, news);
    const { agents, ended, failed } = counts;
    const tally = `${ended} of ${plural(agents, 'agent')} done`;
    const text = [phase, tally, failed > 0 && `${failed} failed`, line].filter(Boolean).join(' · ');
    run.progress({ kind: 'list', items: [{ text }] });
  }

  function requestFor(task: unknown): SubagentRequest {
    const { prompt, options } = v.parse(Task, task);
    const phase = meta.phases?.find(({ title }) => title === (options.phase ?? said.phase));
    return {
      parent,
      prompt,
      label: labelOf(options.label ?? prompt),
      provider: options.provider ?? phase?.provider ?? 'spawn',
      model: options.model ?? phase?.model,
      outputSchema: options.schema ?? undefined,
    };
  }

  async function work(
    request: SubagentRequest,
    seq: number,
    key: string,
    signal: AbortSignal,
  ): Promise<Json> {
    signal.throwIfAborted();
    const task = { runId, seq, label: request.label, key };
    let hasStarted = false;
    function logStart(child?: Subagent): void {
      if (hasStarted) return;
      hasStarted = true;
      session.append('tool-workflow/agent-start', { ...task, childId: child?.id });
      session.write();
      show();
    }
    const result = await ctx.subagents.run(request, signal, logStart).catch((error: unknown) => {
      if (codeOf(error) !== 'DENIED') throw error;
      logStart();
      return workOutside(ctx, { ...run, signal }, request, seq);
    });
    if (result.stopReason === 'completed') return logAnswer(session, task, result);
    session.append('tool-workflow/agent-end', {
      runId,
      seq,
      outcome: signal.aborted ? 'cancelled' : 'error',
    });
    counts.failed++;
    note(`${task.label}: ${result.diagnostic ?? result.stopReason}`);
    return null;
  }

  /** Gives the answer, or null if the agent failed. Throws for misuse. */
  async function ask(task: unknown, signal: AbortSignal): Promise<Json> {
    const request = requestFor(task);
    if (counts.agents >= caps.maxAgents)
      throw new DshError('TOO_MANY_SUBAGENTS', `A workflow can use at most ${caps.maxAgents} agents.`);
    const seq = ++counts.agents;
    const { prompt, provider, model, outputSchema } = request;
    // An agent that could only look has not done what the same prompt asks of one that can write.
    const onlyLooks = ctx.get('permissions')?.preset(parent).sandbox === 'read-only' || undefined;
    const key = sha256(canonicalJson({ prompt, provider, model, outputSchema, onlyLooks }));
    const at = earlier.findIndex((each) => each.key === key);
    const [reusable] = at < 0 ? [] : earlier.splice(at, 1);
    try {
      if (!reusable) return await inTurn(() => work(request, seq, key, signal));
      session.append('tool-workflow/agent-end', { runId, seq, outcome: 'reused' });
      counts.reused++;
      return reusable.answer;
    } finally {
      counts.ended++;
      if (!signal.aborted) show();
    }
  }

  return { ask, show, note, counts, problems };
}
