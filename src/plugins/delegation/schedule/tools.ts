// The model's side of reminders.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { defineTool, type Tool } from '../../../contracts/tools.ts';
import { firstLine } from '../../../util/text.ts';
import type { ScheduleKeeper } from './keeper.ts';

const group = {
  name: 'schedule',
  summary: 'reminders that wake you later, once or repeatedly',
  guidance:
    "A reminder starts a turn with its prompt, without the user's authority, and only while this session is open. Do not wait for it: end your turn.",
};

const Request = v.object({
  prompt: v.string(),
  after_seconds: v.optional(v.number()),
  every_seconds: v.optional(v.number()),
  at: v.optional(
    v.union([
      v.string(),
      v.object({ date: v.string(), time: v.string(), time_zone: v.optional(v.string()) }),
    ]),
  ),
  cron: v.optional(v.string()),
  time_zone: v.optional(v.string()),
});
export type Request = v.InferOutput<typeof Request>;

export const scheduleTools = (keeperOf: (agent: Agent) => Promise<ScheduleKeeper>): Tool[] => [
  defineTool({
    name: 'schedule_create',
    description:
      'Set a reminder, with one of: after_seconds; every_seconds; at, as 2030-01-31T09:00:00+01:00 or {date: "2030-01-31", time: "09:00"}; cron, with five fields. Repeats are at least 300 s apart. time_zone is an IANA name, local by default.',
    parameters: Request,
    group,
    readOnly: true,
    execute: async (request, { agent }) => (await keeperOf(agent)).create(request),
    presentCall: ({ prompt }) => ({ verb: 'Schedule', subject: firstLine(prompt, 200) }),
    presentResult: ({ when }) => ({ verb: 'Scheduled', detail: when }),
  }),
  defineTool({
    name: 'schedule_list',
    description: 'Gives the reminders, and the time now.',
    parameters: v.object({}),
    group,
    readOnly: true,
    execute: async (_, { agent }) => ({
      now: new Date().toISOString(),
      schedules: (await keeperOf(agent)).list(),
    }),
    presentCall: () => ({ verb: 'Listed', subject: 'reminders', quiet: true }),
  }),
  defineTool({
    name: 'schedule_delete',
    description: 'Delete a reminder.',
    parameters: v.object({ id: v.string() }),
    group,
    readOnly: true,
    execute: async ({ id }, { agent }) => ({ id, deleted: (await keeperOf(agent)).remove(id) }),
    presentCall: ({ id }) => ({ verb: 'Delete', subject: id }),
    presentResult: ({ deleted }) => (deleted ? { verb: 'Deleted' } : { detail: 'no such reminder' }),
  }),
];
