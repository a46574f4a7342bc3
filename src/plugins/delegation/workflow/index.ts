// The `workflow` tool: a script that sets many subagents to work.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { labelOf } from '../../../shared/subagent-tool.ts';
import { count } from '../../../util/numbers.ts';
import { plural } from '../../../util/text.ts';

const CARD_LENGTH = 2000;

const Config = v.strictObject({ maxConcurrent: count(8), maxAgents: count(1000), maxItems: count(4096) });

const Text = v.optional(v.string());
const Phase = v.object({ title: v.string(), detail: Text, provider: Text, model: Text });
const Parameters = v.object({
  script: v.pipe(v.string(), v.nonEmpty('must not be empty')),
  meta: v.object({
    name: v.pipe(v.string(), v.nonEmpty('must not be empty')),
    description: v.string(),
    whenToUse: Text,
    phases: v.optional(v.array(Phase)),
  }),
  args: v.optional(v.record(v.string(), v.unknown())),
});

export type Caps = v.InferOutput<typeof Config>;
export type Workflow = v.InferOutput<typeof Parameters>;

const describe = ({ maxConcurrent, maxAgents, maxItems }: Caps) =>
  `Run a script that sets many subagents to work. It is the body of an async JavaScript function, with no imports, files or timers, and you get only the JSON that it returns. Globals:
- agent(prompt, {label, phase, schema, provider, model}?): a new agent, which knows only the prompt. Yields its text, an object that fits the JSON Schema, or null if it fails. Parallel writers want provider "worktree".
- parallel(thunks): awaits all. One that throws yields null.
- pipeline(items, ...stages): each item goes through the stages (previous, item, index) at its own pace. A throw makes it null.
- phase(title), log(message): progress for the user. args: your input.
${maxConcurrent} agents work at once, ${maxAgents} in all; ${maxItems} items per call. If a run does not complete, the next with its meta.name reuses the answers to the same prompts.`;

export default definePlugin({
  name: 'workflow',
  inject: ['host', 'tools', 'subagents', 'scripts'],
  Config,
  apply(ctx, caps) {
    ctx.tools.register({
      name: 'workflow',
      description: describe(caps),
      group: { name: 'workflow', summary: 'script many subagents, in parallel or in stages' },
      variantOf: 'subagent',
      parameters: Parameters,
      // Each agent's calls answer for themselves.
      readOnly: true,
      execute: async (workflow, run) => (await import('./run.ts')).runWorkflow(ctx, caps, workflow, run),
      presentCall: ({ meta }) => ({ verb: 'Workflow', subject: `"${labelOf(meta.name)}"` }),
      presentResult: ({ agents, reused, failed, result }) => ({
        detail: [plural(agents, 'agent'), reused && `${reused} reused`, failed && `${failed} failed`]
          .filter(Boolean)
          .join(' · '),
        body: { kind: 'text', text: JSON.stringify(result).slice(0, CARD_LENGTH).toWellFormed() },
      }),
    });

    // An agent runs one workflow at a time, so a crash can leave only the last one open.
    ctx.on('agent/session-start', async (agent) => {
      const start = agent.session.last('tool-workflow/run-start');
      if (!start || start.seq < (agent.session.last('tool-workflow/run-end')?.seq ?? -1)) return;
      await (await import('./journal.ts')).closeInterrupted(ctx, agent, start.data);
    });
  },
});
