// What a call needs consent for, and whether allow rules give it.
import type { Rule } from '../../../contracts/rules.ts';
import type { Escalation, Grant } from '../../../contracts/sandbox.ts';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import { namesTool } from '../../../shared/rule-syntax.ts';
import { canonicalJson } from '../../../util/json.ts';
import { isWithin } from '../../../util/paths.ts';
import { coversCommand } from './allowed-commands.ts';
import { fitsTarget } from './words.ts';

export type Need = Grant | { kind: 'tool'; name: string };
type PatternNeed = Exclude<Need, { path: string } | { port: number }>;

export function needsOf({ escalation, name }: ValidToolCall, toolAsks: boolean): Need[] {
  const grants = escalation?.grants ?? [];
  const widest = grants.find(({ kind }) => kind === 'unsandboxed');
  const distinct = new Map(grants.map((grant) => [canonicalJson(grant), grant]));
  return [...(widest ? [widest] : distinct.values()), ...(toolAsks ? [{ kind: 'tool', name } as const] : [])];
}

/** The command without the line ending that models often add. Other blanks may be part of a word. */
export const commandOf = (escalation?: Escalation): string | undefined =>
  escalation?.command?.replace(/\n$/, '');

export const isAbout = (rule: Rule, need: Need): boolean =>
  rule.kind === 'tool' && need.kind === 'tool' ? namesTool(rule.name, need.name) : rule.kind === need.kind;

/** The patterns of the rules that are about this need. A rule without one covers everything. */
export function patternsFor(need: PatternNeed, rules: readonly Rule[]): string[] {
  return rules
    .filter((rule) => isAbout(rule, need))
    .map((rule) => ('pattern' in rule ? rule.pattern : undefined) ?? '*');
}

export function isAllowed(need: Need, rules: readonly Rule[], escalation?: Escalation): boolean {
  if (need.kind === 'port') return rules.some((rule) => rule.kind === 'port' && rule.port === need.port);
  if ('path' in need) return rules.some((rule) => rule.kind === need.kind && isWithin(rule.path, need.path));
  const patterns = patternsFor(need, rules);
  const command = commandOf(escalation);
  if (command !== undefined) return coversCommand(patterns, command);
  const aim = need.kind === 'tool' && escalation ? escalation : {};
  return patterns.some((pattern) => fitsTarget(pattern, aim, 'allow'));
}
