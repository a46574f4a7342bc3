import type { Agent } from '../../../contracts/agent.ts';
import { describeStatus, type Job } from '../../../contracts/jobs.ts';
import { reminder, textOf } from '../../../contracts/message.ts';
import type { Pageable } from '../../../contracts/pager.ts';
import type { Picker, PickerEntry } from '../../../contracts/picker.ts';
import type { LogEvent } from '../../../contracts/session.ts';
import type { Subagent } from '../../../contracts/subagents.ts';
import type { Context } from '../../../kernel/index.ts';
import { ENDINGS } from '../../../shared/subagent-tool.ts';
import { joinSections, plural } from '../../../util/text.ts';

const REFRESH_MS = 500;
const PREVIEW_LINES = 6;

/** A job or a subagent. */
interface Work {
  id: string;
  label: string;
  status: string;
  output(): string;
  /** The session that holds its transcript. */
  sessionId?: string;
  /** Absent once it has been told to stop, or has ended. */
  stop?: () => void;
}

function jobWork(agent: Agent, job: Job): Work {
  function stop() {
    job.kill();
    // The model may be counting on the job, and is told of no end that a kill brings.
    agent.inject(reminder('jobs', `The user stopped the background job ${job.id}.`));
  }
  return {
    id: job.id,
    label: `${job.id} ${job.label}`,
    status: job.status === 'killed' ? 'stopped' : describeStatus(job),
    output: () => job.peek(),
    ...(job.status === 'running' && { stop }),
  };
}

function subagentWork(child: Subagent): Work {
  const said = child.agent?.session.last('assistant/message')?.data.message;
  return {
    id: child.id,
    label: `subagent ${child.label}`,
    status: `running, ${plural(child.steps, 'step')}`,
    output: () => joinSections(said && textOf(said), child.activity),
    sessionId: child.agent?.id,
    stop: () => child.stop(),
  };
}

/** Notes the subagents that a log tells of, so that they can be read after their end. */
function remember(works: Map<string, Work>, { type, data }: LogEvent): void {
  if (type === 'subagent/start') {
    const { id, label, from } = data;
    const sessionId = from === undefined ? undefined : id;
    works.delete(id);
    works.set(id, { id, label: `subagent ${label}`, status: 'stopped', output: () => '', sessionId });
  } else if (type === 'subagent/end') {
    const work = works.get(data.id);
    if (work) work.status = ENDINGS[data.stopReason];
  }
}

const entryOf = (work: Work): PickerEntry => ({
  id: work.id,
  label: work.label,
  details: [work.status],
  keys: work.stop ? undefined : ['enter'],
});

function pageOf(work: Work): Pageable {
  if (work.sessionId) return { kind: 'session', id: work.sessionId };
  const text = work.output() || '(no output)';
  return { kind: 'output', text, lines: text.trimEnd().split('\n').length };
}

export async function showJobs(ctx: Context, agent: Agent, signal: AbortSignal): Promise<string | undefined> {
  const { jobs, interact } = ctx;
  const logged = new Map<string, Work>();
  for (const event of agent.session.events()) remember(logged, event);
  function all(): Work[] {
    const live = (ctx.get('subagents')?.live(agent) ?? []).map(subagentWork);
    const liveIds = new Set(live.map(({ id }) => id));
    const own = jobs.list(agent).filter(({ isQuiet }) => !isQuiet);
    const ended = [...logged.values()].filter(({ id }) => !liveIds.has(id));
    return [...live, ...own.toReversed().map((job) => jobWork(agent, job)), ...ended.reverse()];
  }
  if (all().length === 0) return 'There are no background jobs. Ctrl+B turns a running command into one.';
  const find = (id?: string) => all().find((work) => work.id === id);
  const picker: Picker = {
    start: all().find((work) => work.stop)?.id,
    refreshMs: REFRESH_MS,
    list: () => ({ title: 'Jobs', entries: all().map(entryOf) }),
    preview({ id }) {
      const output = find(id)?.output().trimEnd();
      const lines = output ? output.split('\n') : [];
      return { rows: lines.slice(-PREVIEW_LINES).map((text) => ({ label: '│', text })) };
    },
    actions: [
      { key: 'enter', label: 'output' },
      { key: 'x', label: 'stop', run: (selection) => find(selection?.id)?.stop?.() },
    ],
  };
  const stopFollowing = agent.ctx.on('session/event', (_, event) => remember(logged, event));
  const picked = await interact.pick(picker, signal).finally(() => void stopFollowing());
  const work = find(picked?.id);
  if (work) await interact.pager(`${work.label} · ${work.status}`, pageOf(work), signal);
  return undefined;
}
