// What Claude Code calls dsh's tools, for the hooks, rules and agents that people wrote for it.
import { homedir } from 'node:os';

/** The first name is the one that Claude Code reports today. */
const CLAUDE_NAMES = new Map<string, readonly string[]>([
  ['bash', ['Bash']],
  ['read', ['Read']],
  ['read_image', ['Read']],
  ['write', ['Write']],
  ['edit', ['Edit', 'MultiEdit']],
  ['glob', ['Glob', 'LS']],
  ['grep', ['Grep']],
  ['web_fetch', ['WebFetch']],
  ['web_search', ['WebSearch']],
  ['todo_write', ['TodoWrite']],
  ['ask_user_question', ['AskUserQuestion']],
  ['exit_plan_mode', ['ExitPlanMode']],
  ['job_output', ['BashOutput', 'TaskOutput']],
  ['job_kill', ['KillShell', 'KillBash', 'TaskStop']],
  ['skill', ['Skill']],
  ['subagent', ['Agent', 'Task']],
]);

export const claudeNamesOf = (tool: string): readonly string[] => CLAUDE_NAMES.get(tool) ?? [];

/** The tools that a name stands for. One that is not Claude Code's, as an MCP tool's is, stands for itself. */
export function toolsNamed(name: string): string[] {
  const tools = [...CLAUDE_NAMES].flatMap(([tool, names]) => (names.includes(name) ? [tool] : []));
  return tools.length > 0 ? tools : [name];
}

/** What stands in a rule's brackets, as dsh writes it: `git:*` is `git *`, but a host's `:*` is any port. */
export const rulePattern = (tool: string, inside: string): string =>
  tool === 'web_fetch' ? inside.trim().replace(/^domain:/, '') : inside.trim().replace(/:\*$/, ' *');

/** As in `.gitignore`, a pattern with no slash before its end matches at any depth. */
export function anchored(
  pattern: string,
  project: string,
  workspace: string,
): [folder: string, glob: string] {
  if (pattern.startsWith('//')) return ['/', pattern.slice(2)];
  if (pattern.startsWith('~/')) return [homedir(), pattern.slice(2)];
  if (pattern.startsWith('/')) return [project, pattern.slice(1)];
  return [workspace, /\/./.test(pattern) ? pattern : `**/${pattern}`];
}
