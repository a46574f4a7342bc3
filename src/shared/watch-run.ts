// Sums up what an agent's work came to.
import type { Agent } from '../contracts/agent.ts';
import { failureOf, type Failure } from '../contracts/llm.ts';
import { textOf } from '../contracts/message.ts';
import { metered, type Reading } from '../contracts/meter.ts';
import type { RunResult, RunWatch } from '../contracts/run-result.ts';
import type { LogEvent, Session, TurnEndReason } from '../contracts/session.ts';
import type { Context } from '../kernel/index.ts';
import { tryParseJson } from '../util/json.ts';
import { resumeCommand } from './resuming.ts';

const COUNTS = [
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'reasoningTokens',
] as const;

export const emptyResult = (sessionId: string | null = null): RunResult => ({
  sessionId,
  status: 'completed',
  text: '',
  usage: Object.fromEntries(COUNTS.map((name) => [name, 0])) as RunResult['usage'],
  costUsd: 0,
  filesChanged: [],
  denials: [],
  error: null,
});

type Ending = Pick<RunResult, 'status' | 'error'>;

export const endedBy = (error: Failure): Ending => ({
  status: error.code === 'BUDGET' ? 'budget' : 'failed',
  error,
});

const failed = (code: string, message: string) => endedBy({ code, message });

export const INTERRUPTED: Ending = {
  status: 'cancelled',
  error: { code: 'ABORTED', message: 'The run was interrupted.' },
};

function endingOf(reason: TurnEndReason, agent: Agent): Ending {
  switch (reason.kind) {
    case 'completed':
      return { status: 'completed', error: null };
    case 'error':
      return endedBy(reason.failure);
    case 'blocked':
      return failed('BLOCKED', `The turn was blocked: ${reason.message}`);
    case 'max-tokens':
      return failed(
        'MAX_TOKENS',
        `The reply reached the output limit of the model. "${resumeCommand(agent)}" continues it.`,
      );
    default:
      return INTERRUPTED;
  }
}

function addReading(run: RunResult, { usage, isWhole }: Reading): void {
  if (!usage && !isWhole) return;
  for (const name of COUNTS) run.usage[name] += usage?.[name] ?? 0;
  run.costUsd = run.costUsd === null || usage?.costUsd === undefined ? null : run.costUsd + usage.costUsd;
}

/** Follows the agent from now on. Usage, files and denials are those of every agent that `within` hears. */
export function watchRun(agent: Agent, within: Context = agent.ctx): RunWatch {
  const run = emptyResult(agent.id);
  const rewind = within.get('rewind');
  const since = agent.session.length;
  const files = new Set<string>();
  const turnsWithMoreFiles: number[] = [];
  let thrown: Error | undefined;

  function hear(session: Session, { type, data }: LogEvent): void {
    if (type === 'turn/files') for (const { path } of data.files) files.add(path);
    // Without checkpoints, only the file tools tell what they changed.
    const isResult = type === 'tool/result' || type === 'tool/code-dispatch';
    if (isResult && !rewind && !data.error && data.meta?.body?.kind === 'diff' && !data.meta.body.scratch)
      files.add(data.meta.body.path);
    if (session !== agent.session) return;
    if (type === 'turn/files' && data.more) turnsWithMoreFiles.push(data.turn);
    if (type === 'assistant/message') run.text = textOf(data.message);
    if (type === 'budget/spent') Object.assign(run, failed('BUDGET', data.message));
    if (type !== 'turn/end' || (data.reason.kind === 'aborted' && data.reason.cause === 'budget')) return;
    Object.assign(run, endingOf(data.reason, agent));
  }

  const dispose = within.effect(() => [
    within.on('session/event', hear),
    within.on('llm/stream', (_, next) => metered(next(), (reading) => addReading(run, reading))),
    within.on('usage/elsewhere', ({ usage }) => addReading(run, { usage, isWhole: false })),
    within.on('tools/result', ({ name, arguments: text }, { error, text: reason }) => {
      if (error?.code !== 'DENIED') return;
      run.denials.push({ tool: name, arguments: tryParseJson(text), reason: reason.replace(/^Error: /, '') });
    }),
    within.on('agent/error', (source, error) => {
      if (source === agent) thrown ??= error instanceof Error ? error : new Error(String(error));
    }),
  ]);

  async function result(): Promise<RunResult> {
    for (const turn of turnsWithMoreFiles.splice(0))
      for (const { path } of (await rewind?.changedFiles(agent.session, turn)) ?? []) files.add(path);
    // A turn that completed has still failed if its log could not be saved.
    const failure = thrown
      ? failureOf(thrown)
      : !run.error && agent.ctx.bail('agent/unfinished', agent, since);
    const fault = failure ? endedBy(failure) : {};
    const costUsd = run.costUsd && Number(run.costUsd.toFixed(8));
    return structuredClone({ ...run, ...fault, costUsd, filesChanged: [...files].sort() });
  }

  return { result, thrown: () => thrown, dispose };
}
