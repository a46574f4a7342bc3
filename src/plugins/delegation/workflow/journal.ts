// What the log knows of a workflow that has not completed. Answers are read back from there, and not kept in memory.
import type { Agent } from '../../../contracts/agent.ts';
import { reminder } from '../../../contracts/message.ts';
import type { LogEvents, Session } from '../../../contracts/session.ts';
import type { SubagentResult } from '../../../contracts/subagents.ts';
import type { Context } from '../../../kernel/index.ts';
import { withinLimit } from '../../../shared/spill.ts';
import type { Json } from '../../../util/json.ts';
import { joinSections, plural } from '../../../util/text.ts';

const SOURCE = 'workflow';

interface Task {
  runId: string;
  seq: number;
  label: string;
  /** The hash of all that the agent was asked. Older logs lack it at the start. */
  key?: string;
}
type Answer = Task & { answer: Json };

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    'tool-workflow/run-start': { runId: string; name: string };
    /** An agent in another program has no `childId`. */
    'tool-workflow/agent-start': Task & { childId?: string };
    'tool-workflow/agent-end': { runId: string; seq: number } & (
      ({ outcome: 'completed' } & Answer) | { outcome: 'reused' | 'cancelled' | 'error' }
    );
    'tool-workflow/run-end': { runId: string; stopReason: 'completed' | 'cancelled' | 'error' };
  }
}

type Run = LogEvents['tool-workflow/run-start'];

interface Journal {
  /** Of all runs with the name since one last completed. */
  answers: Answer[];
  /** The last run's agents that it cut short. */
  unfinished: Map<number, LogEvents['tool-workflow/agent-start']>;
  /** The model has a message on how the last run ended. */
  isTold: boolean;
}

export function readJournal(session: Session, name: string): Journal {
  const journal: Journal = { answers: [], unfinished: new Map(), isTold: false };
  let runId: string | undefined;
  for (const { type, data } of session.last('tool-workflow/run-start') ? session.events() : []) {
    if (type === 'tool-workflow/run-start' && data.name === name) {
      ({ runId } = data);
      Object.assign(journal, { unfinished: new Map(), isTold: false });
    } else if (type === 'tool-workflow/agent-start' && data.runId === runId) {
      journal.unfinished.set(data.seq, data);
    } else if (type === 'tool-workflow/agent-end' && data.runId === runId) {
      if (data.outcome !== 'cancelled') journal.unfinished.delete(data.seq);
      if (data.outcome === 'completed') journal.answers.push(data);
    } else if (type === 'tool-workflow/run-end' && data.runId === runId) {
      if (data.stopReason === 'completed') journal.answers = [];
    } else if (type === 'rewind/start') {
      // What the agents did may have been undone.
      journal.answers = [];
    } else if (type === 'agent/inbox/spliced') {
      journal.isTold ||= data.inserted.some(
        ({ source }) => source.kind === 'context' && source.name === SOURCE && source.data?.runId === runId,
      );
    }
  }
  return journal;
}

export const workSoFar = ({ answers, unfinished }: Journal): string =>
  joinSections(
    unfinished.size > 0 &&
      `These agents were cut short, and may have changed files: ${[...unfinished.values()].map(({ label }) => label).join('; ')}`,
    answers.length > 0 &&
      `${plural(answers.length, 'agent')} had finished. A run with the same meta.name reuses their answers to the same prompts; another name starts afresh. The answers:`,
    ...answers.map(({ label, answer }) => `- ${label}: ${JSON.stringify(answer)}`),
  );

export function logAnswer(session: Session, task: Task, { output, structured }: SubagentResult): Json {
  const answer = structured === undefined ? output : structured;
  session.append('tool-workflow/agent-end', { ...task, outcome: 'completed', answer });
  session.write();
  return answer;
}

/** The run may have been stopped between the end of an agent's work and the logging of its answer. */
async function recoverAnswers({ subagents }: Context, agent: Agent, name: string): Promise<void> {
  const starts = new Map<unknown, LogEvents['subagent/start']>();
  for (const { type, data } of agent.session.events()) {
    if (type === 'tool-workflow/run-start') starts.clear();
    // Another program is started by a call, whose id ends in the agent's number.
    else if (type === 'subagent/start') starts.set(data.callId?.split(':').at(-1) ?? data.id, data);
  }
  for (const { runId, seq, label, key, childId } of readJournal(agent.session, name).unfinished.values()) {
    const start = starts.get(childId ?? String(seq));
    if (!start || !key) continue;
    const result = await subagents.storedResult(agent, start);
    if (result.stopReason === 'completed') logAnswer(agent.session, { runId, seq, label, key }, result);
  }
}

/** The result of an interrupted call is the pipeline's, so the work so far comes as a message. */
export async function closeInterrupted(ctx: Context, agent: Agent, { runId, name }: Run): Promise<void> {
  await recoverAnswers(ctx, agent, name);
  const journal = readJournal(agent.session, name);
  const work = withinLimit(ctx.host, agent.id, workSoFar(journal));
  if (work && !journal.isTold) {
    const notice = `The workflow "${name}" was interrupted after ${plural(journal.answers.length, 'answer')}`;
    agent.inject(reminder(SOURCE, `${notice}.\n${work}`, { notice, data: { runId } }));
  }
  agent.session.append('tool-workflow/run-end', { runId, stopReason: 'cancelled' });
}
