// Keeps each agent's background jobs, and tells it when one ends.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { describeStatus, isLive, type Job, type Jobs } from '../../../contracts/jobs.ts';
import { reminder, setsTask } from '../../../contracts/message.ts';
import { isWider } from '../../../contracts/sandbox.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { perAgent } from '../../../shared/per-agent.ts';
import { DshError } from '../../../util/errors.ts';
import { count } from '../../../util/numbers.ts';
import { firstLine } from '../../../util/text.ts';
import { track } from './job.ts';

/** So that jobs which start jobs cannot keep an agent working for ever with nobody there. */
const WAKES_BETWEEN_USER_MESSAGES = 3;
const LABEL_LENGTH = 40;

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    /** Numbers go on after a resume, so that an old id never means a new job. */
    'job/started': { id: string; number: number };
  }
}

function jobsOf(agent: Agent) {
  let wakes = 0;
  agent.ctx.on('session/event', (session, { type, data }) => {
    if (session === agent.session && type === 'user/message' && setsTask(data)) wakes = 0;
  });

  function announce(job: Job) {
    if (job.isQuiet || agent.ctx.fiber.state !== 'active') return undefined;
    const notice = `Background job ${job.id} ended: ${describeStatus(job)}`;
    const message = reminder('jobs', `${notice}. Read its output with job_output.`, { notice });
    try {
      if (agent.phase === 'idle' && wakes++ < WAKES_BETWEEN_USER_MESSAGES) agent.steer(message);
      else agent.inject(message);
    } catch (error) {
      agent.ctx.fiber.report(error);
    }
    return () => agent.withdraw(message.id);
  }

  return { jobs: [] as Job[], starting: 0, announce };
}

export default definePlugin({
  name: 'jobs',
  Config: v.strictObject({ maxLive: count(10) }),
  apply(ctx, { maxLive }) {
    const owned = perAgent(ctx, jobsOf, ({ jobs }) => jobs.forEach((job) => job.kill()));
    const list: Jobs['list'] = (agent) => [...(owned.opened.get(agent)?.jobs ?? [])];

    /** What runs with more freedom than the user now allows has to go. Both hear of it, and the agent is not woken. */
    function killTooWide(agent: Agent): void {
      const now = ctx.get('permissions')?.preset(agent);
      if (!now) return;
      const doomed = list(agent).filter(
        ({ status, mode }) => status === 'running' && mode && isWider(mode, now.sandbox),
      );
      if (doomed.length === 0) return;
      for (const job of doomed) job.kill('closed when the permissions were narrowed');
      const names = doomed.map(({ id, label }) => `${id} (${firstLine(label, LABEL_LENGTH)})`).join(', ');
      const text = `Closed ${names}, which had more freedom than ${now.name} allows.`;
      warnUser(ctx, text);
      // No event can be logged while another is being told.
      Promise.resolve(reminder('jobs', text))
        .then((message) => agent.inject(message))
        .catch((error: unknown) => agent.ctx.fiber.report(error));
    }
    ctx.on('session/event', (_, { type }) => {
      if (type === 'permission/preset') for (const agent of owned.opened.keys()) killTooWide(agent);
    });

    const start: Jobs['start'] = async (agent, { kind, ...about }, begin) => {
      const own = owned.of(agent);
      if (list(agent).filter(isLive).length + own.starting >= maxLive)
        throw new DshError(
          'TOO_MANY_JOBS',
          `At most ${maxLive} jobs can run at once. Wait for one, or end one with job_kill.`,
        );
      own.starting++;
      const work = await begin().finally(() => own.starting--);
      const number = (agent.session.last('job/started')?.data.number ?? 0) + 1;
      const job = track({ ...about, id: `${kind}-${number}` }, work, own.announce);
      own.jobs.push(job);
      const interact = job.isQuiet || agent.parent ? undefined : ctx.get('interact');
      const hide = interact?.status(`job ${job.id}`, { text: `${job.id} running`, order: 30 });
      void work.done.then(hide, hide);
      agent.session.append('job/started', { id: job.id, number });
      killTooWide(agent); // The mode may have changed while it started.
      return job;
    };

    const get: Jobs['get'] = (agent, id) => {
      const jobs = list(agent);
      const job = jobs.find((each) => each.id === id);
      if (job) return job;
      const known = jobs.map((other) => other.id).join(', ') || 'none';
      throw new DshError(
        'UNKNOWN_JOB',
        `There is no job "${id}". Jobs end when dsh exits. The jobs are: ${known}.`,
      );
    };

    ctx.on('work/list', (agent, work) => {
      for (const job of list(agent).filter((each) => isLive(each) && !each.isQuiet)) {
        const { id, label, startedAt } = job;
        const activity = job
          .peek()
          .trimEnd()
          .split(/[\r\n]/)
          .at(-1);
        work.push({
          id,
          card: { verb: id, subject: `(${firstLine(label, LABEL_LENGTH)})` },
          startedAt,
          activity,
        });
      }
    });
    ctx.provide('jobs', { start, list, get });
  },
});
