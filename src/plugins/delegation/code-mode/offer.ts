// The `run_code` tool, and what else changes for an agent that has it.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import type { ToolSpec } from '../../../contracts/llm.ts';
import { defineTool, type ToolResult } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { firstLine } from '../../../util/text.ts';
import { callsCutShort } from './interrupted.ts';
import { runCode, type Carried } from './run.ts';
import { declareTools } from './types.ts';

const NAME = 'run_code';
const CARD_LENGTH = 2000;

export function offerScripts(ctx: Context, isOnlyWay: boolean): void {
  const { tools } = ctx;
  const carried = new WeakMap<Agent, Carried>();
  const tool = defineTool({
    name: NAME,
    description:
      'Run the body of an async TypeScript function that calls `await tools.name(args)`. You get only what it logs with console.log or returns, so loop and filter there. A failed call throws ToolCallError {toolName, message}. Promise.all overlaps calls that only look. There are no imports, Node APIs or timers, and no variable outlasts a run.',
    parameters: v.object({
      code: v.pipe(v.string(), v.nonEmpty('must not be empty')),
      description: v.pipe(v.string(), v.description('3-8 words')),
    }),
    // Each call that it makes answers for itself.
    readOnly: true,
    execute({ code }, run) {
      const extras: Carried = { images: [], context: [] };
      carried.set(run.agent, extras);
      const callable = tools.list(run.agent).filter(({ name }) => name !== NAME);
      return runCode(ctx, run, code, callable, extras);
    },
    presentCall: ({ description }) => ({ verb: 'Script', subject: `"${firstLine(description, 80)}"` }),
    presentResult: (text) =>
      text ? { body: { kind: 'text', text: text.slice(0, CARD_LENGTH).toWellFormed() } } : {},
  });
  tools.register(tool);
  // A preset may withhold the tool, or have a mode of its own.
  const governs = (agent: Agent) => tools.list(agent).includes(tool);

  const declared = new WeakMap<Agent, readonly ToolSpec[]>();
  ctx.on(
    'tools/offer',
    ({ agent }, next) => {
      const specs = next();
      declared.set(agent, specs);
      return isOnlyWay && governs(agent) ? specs.filter(({ name }) => name === NAME) : specs;
    },
    { prepend: true },
  );
  ctx.systemPrompt.fact({
    name: 'tool types',
    text(agent) {
      if (!governs(agent)) return undefined;
      tools.specs(agent); // Brings `declared` up to date.
      const specs = declared.get(agent)?.filter(({ name }) => name !== NAME) ?? [];
      return declareTools(specs, tools.list(agent), isOnlyWay);
    },
  });

  ctx.on('tools/guard', ({ agent, name, parentCallId, isAttachment }) => {
    if (name === NAME) return parentCallId && `A script cannot call ${NAME}.`;
    if (!isOnlyWay || parentCallId || isAttachment || !governs(agent)) return undefined;
    return `Only ${NAME} can be called directly. Use \`await tools.${name}(args)\` in its code.`;
  });

  ctx.on('agent/pre-step', (step, next) => {
    const { session } = step.agent;
    const since = session.last('step/start')?.seq ?? -1;
    const call = session.last('tool/code-dispatch-start')?.seq ?? -1;
    if (call <= since || call > (session.last('turn/end')?.seq ?? -1)) return next();
    return next({ ...step, messages: [...callsCutShort(session, since), ...step.messages] });
  });

  // Also when the script fails, since its calls have happened.
  ctx.on('tools/post-execute', async ({ call, tool: called }, next): Promise<ToolResult> => {
    const result = await next();
    const extras = called === tool && carried.get(call.agent);
    if (!extras) return result;
    carried.delete(call.agent);
    return { ...result, ...extras, context: [...extras.context, ...(result.context ?? [])] };
  });
}
