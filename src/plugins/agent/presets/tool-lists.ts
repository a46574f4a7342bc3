// A preset's lists of tools, in which `Bash(git *)` stands for only some of a tool's calls.
import { relative } from 'node:path';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { anchored, rulePattern, toolsNamed } from '../../../util/claude-tools.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';

export interface Listed {
  name: string;
  pattern?: string;
}
export interface ToolLists {
  allow?: Listed[];
  deny: Listed[];
}

const ENTRY = /([^\s,()]+)(?:\s*\((.*?)\)(?=\s*(?:,|$)|\s+[\w*-]+(?:[\s,(]|$)))?/gs;

/** `mcp__docs` is all the tools of that server, and `Bash(git *, ls *)` is two entries. */
export function toolsIn(written?: string | string[] | null): Listed[] | undefined {
  if (written == null || written === '') return undefined;
  // YAML splits `[Bash(git *, ls *)]` at the comma.
  const text = [written].flat().join(', ');
  if (/[()]/.test(text.replace(ENTRY, ''))) throw new Error(`the brackets in "${text}" do not pair up`);
  return [...text.matchAll(ENTRY)].flatMap(([, word = '', inside = '*']) => {
    const names = /^mcp__(?!.*(?:__|\*))/.test(word) ? [`${word}__*`] : toolsNamed(word);
    const patterns = inside.split(names.includes('bash') ? /(?<=\*)\s*,/ : /,(?![^{]*\})/);
    return names.flatMap((name) =>
      patterns
        .map((each) => rulePattern(name, each))
        .map((pattern) => (pattern === '*' ? { name } : { name, pattern })),
    );
  });
}

const about = (list: Listed[], call: ValidToolCall) =>
  list.filter(({ name }) =>
    name.endsWith('*') ? call.name.startsWith(name.slice(0, -1)) : name === call.name,
  );

/** A guard, because a child is held to its parent's guards, and no hook or approval overrules one. */
async function guardPatterns(ctx: Context, preset: string, { allow = [], deny }: ToolLists): Promise<void> {
  const { default: picomatch } = await import('picomatch');
  const rules = await ctx.get('rules')?.tests();
  const asRules = (list: Listed[]) => list.map((entry) => ({ kind: 'tool' as const, ...entry }));
  const denied = asRules(deny.filter(({ pattern }) => pattern !== undefined));

  function isAllowed(own: Listed[], call: ValidToolCall): boolean {
    const { command, reads = [], writes = [] } = call.escalation ?? {};
    const paths = [...reads, ...writes];
    if (command !== undefined || paths.length === 0) return rules?.allows(asRules(own), call) === true;
    return paths.every((path) => own.some((entry) => coversPath(entry, path, call)));
  }

  function isDenied(call: ValidToolCall): boolean {
    const { reads = [], writes = [] } = call.escalation ?? {};
    const own = about(denied, call);
    if ([...reads, ...writes].some((path) => own.some((entry) => coversPath(entry, path, call)))) return true;
    return rules ? rules.denies(denied, call) : own.length > 0;
  }

  function coversPath({ pattern = '' }: Listed, path: string, { agent }: ValidToolCall): boolean {
    const { workspace } = agent.ctx.host;
    const [base, glob] = anchored(pattern, workspace, workspace);
    const folder = realPath(base);
    const globs = [glob, `${glob.replace(/\/$/, '')}/**`];
    return isWithin(folder, path) && picomatch.isMatch(relative(folder, path), globs, { dot: true });
  }

  ctx.on('tools/guard', (call) => {
    if (isDenied(call)) return `The agent preset "${preset}" disallows this. Do not work around it.`;
    const own = about(allow, call);
    if (own.length === 0 || own.some(({ pattern }) => pattern === undefined) || isAllowed(own, call))
      return undefined;
    return `The agent preset "${preset}" allows ${call.name} only for: ${own.map(({ pattern }) => pattern).join(', ')}`;
  });
}

/** `ctx` has `tools` injected. */
export async function limitTools(ctx: Context, preset: string, lists: ToolLists): Promise<void> {
  const { allow, deny } = lists;
  ctx.tools.restrict({
    allow: allow?.map(({ name }) => name),
    deny: deny.flatMap(({ name, pattern }) => (pattern === undefined ? name : [])),
  });
  if ([...(allow ?? []), ...deny].some(({ pattern }) => pattern !== undefined))
    await guardPatterns(ctx, preset, lists);
}
