// The `bash` tool.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { count } from '../../../util/numbers.ts';
import { expandPath } from '../../../util/real-path.ts';
import { askedGrants, BashArguments, neededGrants } from './arguments.ts';
import { runCommand } from './run.ts';

export default definePlugin({
  name: 'bash',
  inject: ['host', 'tools', 'shell', 'sandbox', 'permissions'],
  Config: v.strictObject({ backgroundAfterMs: count(120_000), savedMebibytes: count(64) }),
  apply(ctx, limits) {
    const { workspace } = ctx.host;
    ctx.tools.register({
      name: 'bash',
      description: `Runs a command in a fresh \`bash -c\` with no input, in the workspace or in workdir. Without timeoutMs, it becomes a background job after ${limits.backgroundAfterMs / 1000} s. Use run_in_background for servers. Long output is cut, and saved in a file.`,
      parameters: BashArguments,
      boundedOutput: true,
      canDetach: true,
      escalation(args, agent) {
        const { command, workdir, justification } = args;
        const asked = askedGrants(args, workspace);
        const policy = asked.length > 0 && ctx.sandbox.policy({ agent, grants: [] });
        const cwd = workdir ? expandPath(workdir, workspace) : workspace;
        return { grants: policy ? neededGrants(asked, policy) : [], command, cwd, justification };
      },
      execute: (args, run) => runCommand(ctx, { ...args, ...limits, run, cwd: run.escalation.cwd }),
      render: ({ text }) => text,
      presentCall: ({ command }) => ({ subject: command }),
      presentResult: ({ text, ended, ...card }) => card,
      forScript: {
        type: '{ /** stdout, then any [stderr] section */ output: string; /** Absent if it was killed or still runs */ exitCode?: number }',
        value: ({ text, ended }) => ended ?? { output: text },
      },
    });
  },
});
