// The hooks around a tool call, and what their answers do.
import type { Agent } from '../../../contracts/agent.ts';
import { questionAbout } from '../../../contracts/approval.ts';
import type { Context } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { contextIn, note, stopIn, verdictOf, type HookAnswer } from './answer.ts';
import type { RunHooks } from './runner.ts';
import { responseOf, subjectsOf, toolFields, updatedArguments } from './tool-fields.ts';

function endTurnIfAsked(ctx: Context, agent: Agent, answers: readonly HookAnswer[]): void {
  const reason = stopIn(answers);
  if (reason === undefined) return;
  warnUser(ctx, `A hook ended the turn: ${reason}`);
  agent.cancel('hook', { keepInbox: true });
}

export function attachToTools(ctx: Context, run: RunHooks): void {
  const { workspace } = ctx.host;
  /** What the hooks said before each call that is under way, and the arguments that it runs with. */
  const calls = new Map<string, { answers: HookAnswer[]; args: Record<string, unknown> }>();
  const keyOf = ({ agent, callId }: { agent: Agent; callId: string }) => `${agent.id} ${callId}`;

  ctx.on('tools/revise', async (call) => {
    const { agent, signal, name, callId } = call;
    const written = tryParseJson(call.arguments);
    const original = isRecord(written) ? written : {};
    let args = original;
    const answers = await run('PreToolUse', {
      agent,
      signal,
      subjects: subjectsOf(name),
      fields: (dialect) => ({ ...toolFields(name, args, dialect, workspace), tool_use_id: callId }),
      onAnswer({ updatedInput }, dialect) {
        if (updatedInput) args = updatedArguments(name, args, updatedInput, dialect);
      },
    });
    calls.set(keyOf(call), { answers, args });
    endTurnIfAsked(ctx, agent, answers);
    return args === original ? undefined : JSON.stringify(args);
  });
  ctx.on('tools/pre-execute', async (call, next) => {
    const { answers = [] } = calls.get(keyOf(call)) ?? {};
    const { decision, reason } = verdictOf(answers);
    if (decision === 'deny') return { kind: 'deny', reason: `A hook blocked this call: ${reason}` };
    const inner = await next();
    if (decision === undefined || inner.kind === 'deny') return inner;
    // It waives a tool's own question. The rules still ask about whatever leaves the sandbox.
    if (decision === 'allow') return call.escalation?.grants.length ? inner : { kind: 'allow' };
    const excuseAll = () => {
      for (const { excuse } of answers) excuse?.();
      return Promise.resolve();
    };
    const hasFailed = answers.some(({ excuse }) => excuse);
    const always = hasFailed
      ? { label: 'allow, and pass over its failures until dsh ends', save: excuseAll }
      : undefined;
    return {
      kind: 'ask',
      question: { ...questionAbout(call, hasFailed ? reason : `${reason} (a hook)`), always },
    };
  });
  ctx.on('tools/post-execute', async ({ call }, next) => {
    const { agent, signal, name, callId } = call;
    const before = calls.get(keyOf(call));
    calls.delete(keyOf(call));
    const result = await next();
    if (!before || result.error?.code === 'DENIED') return result;
    const answers = await run(result.error ? 'PostToolUseFailure' : 'PostToolUse', {
      agent,
      signal,
      subjects: subjectsOf(name),
      fields(dialect) {
        const fields = toolFields(name, before.args, dialect, workspace);
        const outcome = result.error
          ? { error: result.text }
          : { tool_response: responseOf(name, fields.tool_input, result) };
        return { ...fields, ...outcome, tool_use_id: callId };
      },
    });
    endTurnIfAsked(ctx, agent, answers);
    const { decision, reason } = verdictOf(answers);
    const feedback =
      decision === 'deny' ? [note(`A hook objects to the ${name} call: ${reason}`, `Hook: ${reason}`)] : [];
    const added = [...contextIn([...before.answers, ...answers]), ...feedback];
    return added.length > 0 ? { ...result, context: [...(result.context ?? []), ...added] } : result;
  });
}
