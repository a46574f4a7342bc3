// Runs the hooks of one event in order, logs each, and tells the user of those that fail.
import type { Agent } from '../../../contracts/agent.ts';
import type { Context } from '../../../kernel/index.ts';
import { tellUser, warnUser } from '../../../shared/notices.ts';
import { messageOf } from '../../../util/errors.ts';
import { answerOf, type Decision, type HookAnswer } from './answer.ts';
import { runsConfined } from './confinement.ts';
import { GUARDED, type Dialect, type Hook, type Point } from './definitions.ts';
import { execute } from './execute.ts';

const SHOWN_AFTER_MS = 500;
const SHOWN_LENGTH = 500;

interface Occasion {
  agent: Agent;
  signal: AbortSignal;
  /** What matchers are tried on. Without any, every hook runs. */
  subjects?: readonly string[];
  /** What joins the common fields on a hook's standard input. */
  fields(dialect: Dialect): object;
  /** Hears each answer before the next hook runs. */
  onAnswer?(answer: HookAnswer, dialect: Dialect): void;
}

export type RunHooks = (point: Point, occasion: Occasion) => Promise<HookAnswer[]>;

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    'hook/invoked': { point: Point; handlerId: string; dialect: Dialect };
    'hook/result': {
      point: Point;
      handlerId: string;
      decision?: Decision;
      exitCode?: number;
      updatedInput?: Record<string, unknown>;
      durationMs: number;
    };
  }
}

export function hookRunner(ctx: Context, hooks: () => readonly Hook[]): RunHooks {
  /** The guards whose failures the user no longer wants to be asked about. */
  const excused = new Set<string>();

  const unlessExcused = (id: string, reason: string): HookAnswer =>
    excused.has(id) ? {} : { decision: 'ask', reason, excuse: () => void excused.add(id) };

  async function hear(hook: Hook, occasion: Occasion): Promise<HookAnswer> {
    const { id, point, command, file } = hook;
    if (hook.flaw) return unlessExcused(id, hook.flaw);
    const { agent, signal } = occasion;
    let isConfined = true;
    let answer: HookAnswer;
    try {
      isConfined = runsConfined(ctx, hook);
      const work = () => execute(ctx, { ...hook, isConfined }, agent, occasion.fields(file.dialect), signal);
      answer = answerOf(await (ctx.get('rewind')?.during(agent, work) ?? work()));
    } catch (error) {
      answer = { problem: `gave no answer: ${messageOf(error)}` };
    }
    if (answer.problem === undefined || signal.aborted) return answer;
    const where = isConfined ? `${file.name}, run in the sandbox` : file.name;
    const reason = `The ${point} hook "${command.slice(0, 80)}" (${where}) ${answer.problem.slice(0, SHOWN_LENGTH)}`;
    warnUser(ctx, reason);
    if (!GUARDED.includes(point) || answer.isHarmless) return answer;
    return { ...answer, ...unlessExcused(id, reason) };
  }

  async function runOne(hook: Hook, occasion: Occasion): Promise<HookAnswer> {
    const { id, point, file } = hook;
    // A session in which nothing has been said leaves no file.
    const log = occasion.agent.session.length > 0 ? occasion.agent.session : undefined;
    const startedAt = Date.now();
    log?.append('hook/invoked', { point, handlerId: id, dialect: file.dialect });
    let hide: (() => unknown) | undefined;
    const timer = setTimeout(() => {
      hide = ctx
        .get('interact')
        ?.status(`hook ${id}`, { text: `${point} hook…`, order: 52, essential: true });
    }, SHOWN_AFTER_MS);
    const answer = await hear(hook, occasion);
    clearTimeout(timer);
    hide?.();
    const { decision, exitCode, updatedInput } = answer;
    const durationMs = Date.now() - startedAt;
    log?.append('hook/result', { point, handlerId: id, decision, exitCode, updatedInput, durationMs });
    return answer;
  }

  return async (point, occasion) => {
    const { subjects, signal } = occasion;
    // By id, so that the same command in two files runs once.
    const answers = new Map<string, HookAnswer>();
    for (const hook of hooks()) {
      const matches = hook.point === point && (subjects?.some(hook.matches) ?? true);
      if (!matches || answers.has(hook.id) || signal.aborted) continue;
      const answer = await runOne(hook, occasion);
      if (answer.message) tellUser(ctx, answer.message);
      occasion.onAnswer?.(answer, hook.file.dialect);
      answers.set(hook.id, answer);
    }
    return [...answers.values()];
  };
}
