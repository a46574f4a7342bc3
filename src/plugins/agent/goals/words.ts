// What the model and the user are told of a goal.
import type { Failure } from '../../../contracts/llm.ts';
import { userMessage, type Message } from '../../../contracts/message.ts';
import { firstLine, plural } from '../../../util/text.ts';
import { SOURCE, type Goal } from './state.ts';
import { FIRST_ROUND_TO_BLOCK } from './tools.ts';

/** The status, with an active goal told apart by what happens next. */
export type Standing = Exclude<Goal['status'], 'active'> | 'running' | 'waiting' | 'stopped';

export const GO_ON = '/goal resume goes on with it.';

export const NEXT_STEP: Record<Standing, string> = {
  running: 'Esc or /goal pause stops it.',
  waiting: 'It goes on when plan mode ends.',
  stopped: GO_ON,
  paused: GO_ON,
  blocked: GO_ON,
  complete: '/goal with an objective sets a new one.',
};

export const progressOf = ({ rounds, maxRounds }: Goal): string => `round ${rounds} of ${maxRounds}`;

export const outOfRounds = ({ maxRounds }: Goal): string => `It has used its ${plural(maxRounds, 'round')}.`;

export function roundMessage(goal: Goal): Message {
  const progress = progressOf({ ...goal, rounds: goal.rounds + 1 });
  const call = JSON.stringify({ goal_id: goal.id, revision: goal.revision, action: 'complete' });
  const text = `<goal_round>
This is ${progress} of the goal, sent by dsh and not by the user. The objective:
${goal.objective.replace(/<(\/\s*goal_round)/gi, '&lt;$1')}

Look at how things stand now, and carry on. Once you have checked that all of it is met, call the tool update_goal with ${call}, and sum up. From round ${FIRST_ROUND_TO_BLOCK}, if only the user can get you further, use the action "blocked" with a blocked_reason.
</goal_round>`;
  const notice = `Goal ${progress}: ${firstLine(goal.objective, 50)}`;
  return userMessage(text, { kind: 'context', name: SOURCE, notice });
}

export function factOf({ id, revision, status, objective }: Goal, isArmed: boolean): string {
  const state = status === 'active' && !isArmed ? 'stopped until the user asks to resume it' : status;
  return `The goal ${id} (revision ${revision}) is ${state}${status === 'complete' ? '.' : `: ${objective}`}`;
}

export function failureOf(goal: Goal, standing: Standing, resume: string): Failure {
  const advice = `"${resume} -p '/goal resume'" goes on with it.`;
  if (standing === 'waiting')
    return {
      code: 'GOAL_UNFINISHED',
      message: `The goal is not met, since plan mode is on. After that, ${advice}`,
    };
  if (standing !== 'blocked')
    return { code: 'GOAL_UNFINISHED', message: `The goal is ${standing}. ${advice}` };
  const code = goal.blockedReason === outOfRounds(goal) ? 'BUDGET' : 'GOAL_BLOCKED';
  return { code, message: `The goal is blocked: ${goal.blockedReason}\n${advice}` };
}
