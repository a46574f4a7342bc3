// Finds the deny rule that blocks a call.
import type { Rule } from '../../../contracts/rules.ts';
import type { Grant } from '../../../contracts/sandbox.ts';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { namesTool } from '../../../shared/rule-syntax.ts';
import { orNothing } from '../../../util/errors.ts';
import { displayPath, isWithin } from '../../../util/paths.ts';
import { projectFolders } from '../../../util/project.ts';
import { expandPath, realPath } from '../../../util/real-path.ts';
import { matchesDenyPattern, surveyCommand } from './denied-commands.ts';
import { fitsTarget } from './words.ts';

function asPath(word: string, cwd: string): string {
  const path = expandPath(word.replace(/^\$(?:HOME|\{HOME\})(?=\/|$)/, '~'), cwd);
  // Most words are not paths at all.
  return orNothing(() => realPath(path)) ?? path;
}

export function denyingRule(ctx: Context, rules: readonly Rule[], call: ValidToolCall): Rule | undefined {
  const { workspace } = ctx.host;
  const {
    grants = [],
    command,
    cwd = workspace,
    reads = [],
    writes = [],
    target,
    url,
  } = call.escalation ?? {};
  // Commands then have the network and no sandbox without asking.
  const isUnconfined = ctx.permissions.preset(call.agent).sandbox === 'danger-full-access';
  const survey = command === undefined ? undefined : surveyCommand(command);
  const runs = (pattern: string) => survey !== undefined && matchesDenyPattern(pattern, survey);
  const asksFor = (kind: Grant['kind']) => grants.some((grant) => grant.kind === kind);

  function touches(access: 'read' | 'write', denied: string): boolean {
    const words = (access === 'read' ? survey?.mentioned : survey?.redirectedTo) ?? [];
    const paths = [...(access === 'read' ? reads : writes), ...words.map((word) => asPath(word, cwd))];
    const overlaps = (grant: Grant) =>
      grant.kind === access && (isWithin(denied, grant.path) || isWithin(grant.path, denied));
    return paths.some((path) => isWithin(denied, path)) || grants.some(overlaps);
  }

  function aimsAt(pattern: string): boolean {
    // The rule may come from the config of a folder above the workspace.
    const spellings = (path: string) => projectFolders(workspace).map((top) => displayPath(path, top));
    const paths = [...reads, ...writes].flatMap((path) => [path, ...spellings(path)]);
    const aims = paths.map((path) => ({ target: path }));
    const own = target === undefined && url === undefined ? [] : [{ target, url }];
    return runs(pattern) || [...own, ...aims].some((aim) => fitsTarget(pattern, aim, 'deny'));
  }

  return rules.find((rule) => {
    switch (rule.kind) {
      case 'network':
      case 'unsandboxed': {
        // Leaving the sandbox brings the network with it.
        const asks =
          asksFor(rule.kind) || asksFor('unsandboxed') || (rule.kind === 'network' && url !== undefined);
        return rule.pattern === undefined ? asks : (asks || isUnconfined) && runs(rule.pattern);
      }
      case 'read':
      case 'write':
        return touches(rule.kind, rule.path);
      case 'socket':
        return grants.some((grant) => grant.kind === 'socket' && isWithin(rule.path, grant.path));
      case 'port':
        return grants.some((grant) => grant.kind === 'port' && grant.port === rule.port);
      case 'tool': {
        // A rule about bash is about a command, whichever tool brings it to a shell.
        const names = [call.name, call.tool.variantOf, survey && 'bash'];
        const isNamed = names.some((name) => name && namesTool(rule.name, name));
        return isNamed && (!rule.pattern || aimsAt(rule.pattern));
      }
      default:
        return false;
    }
  });
}
