// Gives each program its provider and its tool, and decides whether it may start.
import { homedir } from 'node:os';
import type { Agent } from '../../../contracts/agent.ts';
import { settingsFolder } from '../../../contracts/host.ts';
import type { Context } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { ruleAt } from '../../../shared/policy-paths.ts';
import { oneShotTool } from '../../../shared/subagent-tool.ts';
import { DshError } from '../../../util/errors.ts';
import { displayPath, isWithin } from '../../../util/paths.ts';
import { findProgram, trustedPath } from '../../../util/programs.ts';
import { projectFolders } from '../../../util/project.ts';
import { expandHome, realPath } from '../../../util/real-path.ts';
import type { Entry } from './index.ts';
import { programOf, type Program } from './programs.ts';

/** A command could have put a program in the workspace, or a link to one. */
function locate({ host }: Context, { command }: Program): string | undefined {
  const named = expandHome(command);
  const file = findProgram(named, trustedPath(host));
  const projects = [host.workspace, settingsFolder(host)].flatMap(projectFolders);
  const isPlanted = (path: string) =>
    isWithin(host.workspace, path) ||
    projects.some((folder) => folder !== homedir() && isWithin(folder, path));
  return file && ![file, realPath(file)].some(isPlanted) ? file : undefined;
}

function fileToRun(ctx: Context, program: Program, agent: Agent): string {
  if (ctx.permissions.preset(agent).sandbox === 'read-only')
    throw new DshError(
      'DENIED',
      `${program.title} could change files, so it cannot start while you are read-only.`,
    );
  const file = locate(ctx, program);
  if (!file) throw new DshError('NO_PROVIDER', notInstalled(program));
  const rules = ctx.get('sandbox')?.policy({ agent, grants: [] })?.rules ?? [];
  const isWritable = (path: string) => ruleAt(rules, path).access === 'write' && !ruleAt(rules, path).private;
  if (![file, realPath(file)].some(isWritable)) return file;
  throw new DshError('DENIED', `${displayPath(file)} lies where commands can write, so it is not run.`);
}

const notInstalled = ({ name, command }: Program) =>
  `The agent "${name}" needs the program "${command}", which is not installed outside the workspace. Install it, or set otherAgents.${name}.command to its full path, with its arguments under "args".`;

export function offer(ctx: Context, names: readonly string[], entries: Record<string, Entry>): void {
  const wanted = names.map((name) => programOf(name, entries[name]));
  const programs = wanted.filter((program) => locate(ctx, program));
  for (const program of wanted)
    if (program.name in entries && !programs.includes(program)) warnUser(ctx, notInstalled(program));
  const group = {
    name: 'other agents',
    summary: `give a task to ${programs.map(({ title }) => title).join(', ')}`,
  };

  for (const program of programs) {
    const { name, title } = program;
    const tool = oneShotTool(
      ctx,
      name,
      `Give one self-contained task to ${title}, a separate agent that works in this folder, outside the sandbox. Only when the user asks for it.`,
    );
    try {
      ctx.subagents.registerProvider({
        name,
        async run(request, run) {
          const { runProgram } = await import('./run.ts');
          const work = () => runProgram(ctx, program, fileToRun(ctx, program, request.parent), request, run);
          // In the background, it outlasts the call that the checkpoint was taken for.
          return ctx.get('rewind')?.during(request.parent, work) ?? work();
        },
      });
      ctx.tools.register({
        ...tool,
        group,
        escalation: ({ prompt }, agent) => ({
          grants: [{ kind: 'unsandboxed' }],
          // What a rule names, so that it covers every task and no other program.
          command: tool.name,
          actor: `${title} (${displayPath(fileToRun(ctx, program, agent))})`,
          preview: { kind: 'code', text: prompt },
        }),
      });
    } catch (error) {
      ctx.fiber.report(error);
    }
  }
}
