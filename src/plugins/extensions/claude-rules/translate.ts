// What one of Claude Code's rules, such as `Read(./.env.*)`, means here.
import { join } from 'node:path';
import type { Rule } from '../../../contracts/rules.ts';
import { parseRule } from '../../../shared/rule-syntax.ts';
import { anchored, rulePattern, toolsNamed } from '../../../util/claude-tools.ts';
import { realPath } from '../../../util/real-path.ts';

/** What dsh's own rules cannot say: paths and tools by wildcard. */
export type Wildcard =
  | { kind: 'paths'; access: 'read' | 'write'; folder: string; glob: string; sparesCommands?: boolean }
  | { kind: 'tools'; glob: string };

const ACCESS = new Map<string, 'read' | 'write'>([
  ...['Read', 'Grep', 'Glob'].map((name) => [name, 'read'] as const),
  ...['Edit', 'Write', 'MultiEdit'].map((name) => [name, 'write'] as const),
]);

/** People deny these to save tokens. They hold no secret, and no build, test or commit works without them. */
const BULK =
  /(?:^|\/)(?:node_modules|vendor|\.?venv|__pycache__|dist|build|out|target|coverage|\.next|\.git|[\w*]+[.-]lock(?:\.json|\.yaml)?)$/;

function pathRule(access: 'read' | 'write', [base, pattern]: [string, string]): Rule | Wildcard {
  const glob = pattern.replace(/(?:^|\/)\**(?:\/\*)?$/, '').replace(/^\.\//, '');
  if (access === 'read' && BULK.test(glob) && !glob.includes('..'))
    return { kind: 'paths', access, folder: realPath(base), glob, sparesCommands: true };
  const parts = glob.split('/');
  const wild = parts.findIndex((part) => /[*?[]/.test(part));
  if (wild < 0) return { kind: access, path: realPath(join(base, ...parts)) };
  const folder = realPath(join(base, ...parts.slice(0, wild)));
  return { kind: 'paths', access, folder, glob: parts.slice(wild).join('/') };
}

/** `project` is the folder that holds the rule's `.claude`. */
export function translate(text: unknown, project: string, workspace: string): (Rule | Wildcard)[] {
  const [, name, inside = ''] =
    /^([\w*-]+)(?:\((.*)\))?$/s.exec(typeof text === 'string' ? text.trim() : '') ?? [];
  if (name === undefined) throw new Error('it is neither Tool nor Tool(pattern)');
  // Where Claude Code only replaces the odd characters of a name, dsh also adds a hash.
  if (name.startsWith('mcp__') && !name.replace(/__\*$/, '').includes('*'))
    return [parseRule(name, workspace), { kind: 'tools', glob: `${name}_${'[0-9a-f]'.repeat(12)}` }];
  if (name.includes('*')) return [{ kind: 'tools', glob: name }];
  const argument = inside.trim();
  const access = ACCESS.get(name);
  if (argument === '' || argument === '*') {
    const tools = name === 'Edit' ? ['edit', 'write'] : toolsNamed(name);
    return tools.map((tool) => ({ kind: 'tool', name: tool }));
  }
  if (access) {
    const places = [anchored(argument, project, workspace)];
    // People write an absolute path with one slash, which Claude Code takes as the project's. Both are denied.
    if (/^\/[^/*]+\/[^*]/.test(argument)) places.push(['/', argument.slice(1)]);
    return places.map((place) => pathRule(access, place));
  }
  return toolsNamed(name).map((tool) => ({ kind: 'tool', name: tool, pattern: rulePattern(tool, argument) }));
}
