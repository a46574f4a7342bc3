// Runs a tool's body under its deadline and the turn's signal.
import type { ToolResult, ValidToolCall } from '../../../contracts/tools.ts';
import { DshError } from '../../../util/errors.ts';
import { failure, success } from './results.ts';
import { check } from './schemas.ts';

/** How long a stopped tool may take to wind up. A command gets 3 seconds before it is killed. */
const DRAIN_MS = 4000;

async function execute(call: ValidToolCall): Promise<unknown> {
  const { agent, tool, args, callId, signal, isAttachment, escalation } = call;
  const value = await tool.execute(args, {
    agent,
    callId,
    signal,
    isAttachment,
    escalation,
    grants: escalation?.grants ?? [],
    progress: (body) => agent.ctx.emit('tools/progress', call, body),
  });
  const problems = tool.output && (await check(tool.output, value)).problems;
  if (problems !== undefined)
    throw new DshError('INVALID_OUTPUT', `${tool.name} gave an invalid result: ${problems}`);
  return value;
}

export async function runBody(call: ValidToolCall): Promise<ToolResult> {
  const { timeoutMs, name } = call.tool;
  const own = new AbortController();
  const timers: NodeJS.Timeout[] = [];
  // A tool that ignores its signal is left behind, so that it cannot hold the turn for ever.
  let abandon: (reason: Error) => void;
  const abandoned = new Promise<never>((_, reject) => (abandon = reject));
  const stop = (reason: Error) => {
    own.abort(reason);
    timers.push(setTimeout(() => abandon(reason), DRAIN_MS));
  };
  const interruption = call.card.awaitsUser
    ? 'Interrupted before the user answered.'
    : 'Interrupted while it ran. It may have had some effect.';
  const onCancel = () => stop(new DshError('ABORTED', interruption));
  const timeout = timeoutMs && new DshError('TOOL_TIMEOUT', `${name} did not finish within ${timeoutMs} ms.`);
  call.signal.addEventListener('abort', onCancel);
  if (timeout) timers.push(setTimeout(() => stop(timeout), timeoutMs));
  try {
    const body = call.agent.ctx.waterfall('tools/execute', { ...call, signal: own.signal }, execute);
    const value = await Promise.race([body, abandoned]);
    if (timeout && own.signal.reason === timeout) throw timeout;
    return success(call, value);
  } catch (error) {
    return failure(call.card, own.signal.aborted ? own.signal.reason : error);
  } finally {
    call.signal.removeEventListener('abort', onCancel);
    timers.forEach(clearTimeout);
  }
}
