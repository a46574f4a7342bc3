// What a hook's exit code and output mean.
import { reminder, type Message } from '../../../contracts/message.ts';
import { RESULT_LIMIT_BYTES } from '../../../shared/spill.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { headOf } from '../../../util/text.ts';
import type { Execution } from './execute.ts';

export type Decision = 'allow' | 'ask' | 'deny';

export interface HookAnswer {
  decision?: Decision;
  reason?: string;
  /** For the model. */
  context?: string;
  /** What it printed, if that was not JSON. Only some events pass it on. */
  plain?: string;
  /** For the user. */
  message?: string;
  updatedInput?: Record<string, unknown>;
  /** It ends the turn, for this reason. */
  stop?: string;
  exitCode?: number;
  /** How it failed. */
  problem?: string;
  /** That failure is also how a hook that works can end. */
  isHarmless?: boolean;
  /** A guard has failed, and this lets its later failures pass. */
  excuse?: () => void;
}

const DECISIONS = new Map<unknown, Decision>([
  ['allow', 'allow'],
  ['approve', 'allow'],
  ['ask', 'ask'],
  ['deny', 'deny'],
  ['block', 'deny'],
]);

const NAMES_DECISION = /"(?:permissionD|d)ecision"\s*:/;

const text = (value: unknown) => (typeof value === 'string' && value.trim()) || undefined;

function answerIn(stdout: string): HookAnswer {
  const json = tryParseJson(stdout);
  if (!isRecord(json))
    return NAMES_DECISION.test(stdout)
      ? { problem: 'printed a decision that is not one valid JSON object.' }
      : { plain: text(stdout) };
  const specific = isRecord(json.hookSpecificOutput) ? json.hookSpecificOutput : {};
  const word = text(specific.permissionDecision ?? json.permissionDecision ?? json.decision);
  const decision = DECISIONS.get(word?.toLowerCase());
  return {
    decision,
    problem: word && !decision ? `gave the decision "${word}", which is not allow, ask or deny.` : undefined,
    reason: text(specific.permissionDecisionReason ?? json.reason),
    context: text(specific.additionalContext),
    message: text(json.systemMessage),
    updatedInput: isRecord(specific.updatedInput) ? specific.updatedInput : undefined,
    stop: json.continue === false ? (text(json.stopReason) ?? 'It gave no reason.') : undefined,
  };
}

export function answerOf({ code: exitCode, signal, stdout, stderr }: Execution): HookAnswer {
  if (exitCode === 0) return { exitCode, ...answerIn(stdout) };
  if (exitCode === 2) return { exitCode, decision: 'deny', reason: stderr || undefined };
  return {
    exitCode,
    problem: `ended with ${signal ?? `exit code ${String(exitCode)}`}. ${stderr}`.trim(),
    // That is how `grep -q secret && exit 2` finds nothing. A program that crashes says why.
    isHarmless: exitCode === 1 && !stderr && !stdout,
  };
}

/** Deny beats ask, which beats allow. */
export function verdictOf(answers: readonly HookAnswer[]): { decision?: Decision; reason: string } {
  const decision = (['deny', 'ask', 'allow'] as const).find((each) =>
    answers.some((answer) => answer.decision === each),
  );
  const reasons = answers.flatMap((answer) => (answer.decision === decision && answer.reason) || []);
  return { decision, reason: reasons.join('\n') || 'It gave no reason.' };
}

export const stopIn = (answers: readonly HookAnswer[]) => answers.find(({ stop }) => stop)?.stop;

export function note(text: string, notice?: string): Message {
  const bytes = Buffer.from(text);
  const mark = bytes.length > RESULT_LIMIT_BYTES ? `\n[Cut after ${RESULT_LIMIT_BYTES} bytes.]` : '';
  return reminder('hooks', headOf(bytes, RESULT_LIMIT_BYTES) + mark, { notice });
}

export const contextIn = (answers: readonly HookAnswer[], { withPlain = false } = {}): Message[] =>
  answers.flatMap(({ context, plain }) => context ?? ((withPlain && plain) || [])).map((text) => note(text));
