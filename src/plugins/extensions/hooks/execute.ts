// Runs one hook's command through the shell service, so that it dies with dsh and its children with it.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../../contracts/agent.ts';
import { powerShellQuote, shellQuote, type CommandExit } from '../../../contracts/shell.ts';
import type { Context } from '../../../kernel/index.ts';
import { saveOutput } from '../../../shared/spill.ts';
import { stoppable } from '../../../util/abort.ts';
import type { Hook } from './definitions.ts';

const MAX_OUTPUT_BYTES = 4 << 20;

const CLAUDE_MODES = new Map([
  ['workspace-write', 'acceptEdits'],
  ['danger-full-access', 'bypassPermissions'],
  ['plan', 'plan'],
]);

export type Execution = CommandExit & { stdout: string; stderr: string };

function scriptFor(dialect: 'bash' | 'powershell', command: string, input: string, project: string): string {
  const names = ['CLAUDE_PROJECT_DIR', 'DSH_PROJECT_DIR'];
  if (dialect === 'bash')
    return `exec <${shellQuote(input)}; cd ${shellQuote(project)} || exit; export ${names.map((name) => `${name}=${shellQuote(project)}`).join(' ')}; ${command}`;
  const variables = names.map((name) => `$env:${name} = ${powerShellQuote(project)}; `).join('');
  return `Set-Location -LiteralPath ${powerShellQuote(project)}; ${variables}Get-Content -Raw -Encoding UTF8 -LiteralPath ${powerShellQuote(input)} | ${command}`;
}

function commonFields({ host, permissions }: Context, { point, file }: Hook, agent: Agent): object {
  const { name } = permissions.preset(agent);
  return {
    session_id: agent.id,
    transcript_path: join(host.workspaceData, `${agent.id}.jsonl`),
    cwd: host.workspace,
    hook_event_name: point,
    permission_mode: file.dialect === 'dsh' ? name : (CLAUDE_MODES.get(name) ?? 'default'),
    turn_id: agent.session.last('turn/start')?.data.turn.toString(),
    model: agent.session.last('request/context')?.data.model,
  };
}

/** Throws if it cannot start, or runs out of time. */
export async function execute(
  ctx: Context,
  hook: Hook & { isConfined: boolean },
  agent: Agent,
  fields: object,
  cancelled: AbortSignal,
): Promise<Execution> {
  const { host, shell } = ctx;
  const { command, file, isConfined, timeoutMs } = hook;
  const input = { ...commonFields(ctx, hook, agent), ...fields };
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any([cancelled, deadline]);
  // A file, since a hook need not read its input, and a pipe would then break.
  const inputFile = saveOutput(host, agent.id, Buffer.from(`${JSON.stringify(input)}\n`));
  if (!inputFile) throw new Error(`its input cannot be saved under ${host.workspaceData}`);
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const room = { stdout: MAX_OUTPUT_BYTES, stderr: MAX_OUTPUT_BYTES };
  try {
    const running = await shell.start(
      { agent, signal, grants: isConfined ? [] : [{ kind: 'unsandboxed' }] },
      {
        script: scriptFor(shell.dialect(agent), command, inputFile, file.folder),
        isUsers: !isConfined,
        onOutput(bytes, stream) {
          if ((room[stream] -= bytes.length) >= 0) output[stream].push(Buffer.from(bytes));
        },
      },
    );
    const exit = await stoppable(running.exited, signal, () => running.stop());
    if (deadline.aborted)
      throw new Error(`it was stopped after ${timeoutMs / 1000} s. Its "timeout" sets that.`);
    const textOf = (parts: Buffer[]) => new TextDecoder().decode(Buffer.concat(parts)).trim();
    return { ...exit, stdout: textOf(output.stdout), stderr: textOf(output.stderr) };
  } finally {
    rmSync(inputFile, { force: true });
  }
}
