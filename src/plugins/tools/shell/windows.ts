// Which shell an agent has on Windows. Git Bash cannot start under a write-restricted token, since it gives its own
// pipes access lists that name only the user. So the preset decides, and a grant never changes the language.
import type { Agent } from '../../../contracts/agent.ts';
import type { Shell } from '../../../contracts/shell.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { trustedPath } from '../../../util/programs.ts';
import { findGitBash, findPowerShell } from '../../../util/windows-shells.ts';
import type { AgentCommands } from './commands.ts';
import { bash, powerShell, type Interpreter } from './interpreters.ts';
import { spawningShell } from './spawning.ts';

const FACTS = {
  bash: 'The bash tool runs Git Bash on Windows. What a command leaves running is not stopped, so start servers with run_in_background.',
  powershell:
    'The bash tool runs PowerShell on Windows, so write PowerShell. Only `unsandboxed` commands can run shell scripts or git hooks. Start servers with run_in_background.',
};

export function windowsShells(ctx: Context): Pick<Shell, 'dialect'> & { open(agent: Agent): AgentCommands } {
  const { host, permissions } = ctx;
  const gitBashFor = (agent: Agent) =>
    permissions.preset(agent).sandbox === 'danger-full-access' ? findGitBash(trustedPath(host)) : undefined;
  const dialect: Shell['dialect'] = (agent) => (gitBashFor(agent) ? 'bash' : 'powershell');

  function interpreterFor(agent: Agent): Interpreter {
    const gitBash = gitBashFor(agent);
    if (gitBash) return bash(gitBash);
    const program = findPowerShell(trustedPath(host), host.inheritedEnv);
    if (program) return powerShell(program);
    throw new DshError('NO_SHELL', 'PowerShell is not installed. Run: winget install Microsoft.PowerShell');
  }

  ctx.systemPrompt.fact({ name: 'shell', text: (agent) => FACTS[dialect(agent)] });
  return { dialect, open: (agent) => spawningShell(ctx, () => interpreterFor(agent)) };
}
