// Takes a reply's calls through the pipeline. Only bodies overlap: policy and results keep the model's order.
import type { Card } from '../../../contracts/card.ts';
import type { ToolSpec } from '../../../contracts/llm.ts';
import type { Tool, ToolBatch, ToolCall, ToolResult, ValidToolCall } from '../../../contracts/tools.ts';
import { DshError } from '../../../util/errors.ts';
import { readArguments } from './arguments.ts';
import { runBody } from './body.ts';
import { refusalOf } from './policy.ts';
import { cardOf, failure, plainCard } from './results.ts';

/** Throws `UNKNOWN_TOOL` if there is none. */
export type FindTool = (call: ToolCall) => { tool: Tool; spec: ToolSpec };

/** A call that will not run, with the error that the model will get. */
type Stopped = ToolCall & { tool?: Tool; card: Card; error: unknown };
type Stage = (ValidToolCall & { overlaps: boolean }) | Stopped;

const notDispatched = () =>
  new DshError('ABORTED_BEFORE_DISPATCH', 'Interrupted before this call started. It did not run.');

async function validate(written: ToolCall, find: FindTool): Promise<Stage> {
  let call = written;
  try {
    call = await call.agent.ctx.waterfall('tools/resolve', call, (last) => Promise.resolve(last));
    const { tool, spec } = find(call);
    const args = await readArguments(tool, spec, call.arguments);
    const overlaps = tool.isConcurrencySafe?.(args) === true;
    return { ...call, tool, args, card: cardOf(call, tool, args), overlaps };
  } catch (error) {
    return { ...call, tool: undefined, card: plainCard(call), error };
  }
}

/** Listeners may give the call other arguments. Then policy decides. */
async function authorize(written: Stage, find: FindTool): Promise<Stage> {
  if ('error' in written) return written;
  const revised = await written.agent.ctx.serial('tools/revise', written);
  const call = revised ? await validate({ ...written, arguments: revised }, find) : written;
  if ('error' in call || call.signal.aborted) return call;
  try {
    call.escalation = await call.tool.escalation?.(call.args, call.agent);
  } catch (error) {
    return { ...call, error };
  }
  const refusal = await refusalOf(call);
  if (refusal === undefined) return call;
  return { ...call, error: written.signal.aborted ? notDispatched() : new DshError('DENIED', refusal) };
}

function dispatch(call: Stage): Promise<ToolResult> {
  if ('error' in call) return Promise.resolve(failure(call.card, call.error));
  return call.signal.aborted ? Promise.resolve(failure(call.card, notDispatched())) : runBody(call);
}

async function conclude(batch: ToolBatch, call: ToolCall, { tool }: Stage, outcome: ToolResult) {
  const { ctx } = call.agent;
  const result = await ctx.waterfall('tools/post-execute', { call, tool, result: outcome }, (last) =>
    Promise.resolve(last.result),
  );
  ctx.emit('tools/result', call, result);
  batch.onResult(call, result);
}

export async function runBatch(batch: ToolBatch, find: FindTool, poolSize: number): Promise<void> {
  const { agent, signal, parentCallId, isAttachment } = batch;
  const running = new Set<Promise<ToolResult>>();
  const faults: unknown[] = [];
  let concluded = Promise.resolve();
  try {
    for await (const { id, name, arguments: text } of batch.calls) {
      const written = { agent, signal, callId: id, name, arguments: text, parentCallId, isAttachment };
      const call = await validate(written, find);
      const alone = !('error' in call) && !call.overlaps;
      if (alone) await concluded;
      while (running.size >= poolSize) await Promise.race(running);
      if (faults.length > 0) break;

      const stage = await authorize(call, find);
      batch.onStart(call, stage.card);
      const body = dispatch(stage);
      running.add(body);
      void body.then(() => running.delete(body));
      concluded = concluded
        .then(async () => conclude(batch, call, stage, await body))
        .catch((fault: unknown) => {
          faults.push(fault);
          batch.onFault?.();
        });
      if (alone) await concluded;
    }
  } finally {
    await concluded;
  }
  if (faults.length > 0) throw faults[0];
}
