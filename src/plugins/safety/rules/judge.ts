// Decides a call that rules have a bearing on. It brings the shell parser, so it is loaded on first use.
import { rootOf } from '../../../contracts/agent.ts';
import type { Always, ApprovalQuestion } from '../../../contracts/approval.ts';
import type { Host } from '../../../contracts/host.ts';
import type { Rule } from '../../../contracts/rules.ts';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import { formatRule, parseRule } from '../../../shared/rule-syntax.ts';
import { DshError } from '../../../util/errors.ts';
import { isAbout, isAllowed, needsOf } from './needs.ts';
import { wordAlways, wordQuestion } from './question.ts';
import { type RememberedRules, reviveRule } from './remembered.ts';
import { isFitToRemember, suggestRules } from './suggest.ts';

export { patternProblem } from './denied-commands.ts';
export { denyingRule } from './deny.ts';
export { isAllowed };

const BETWEEN_RULES = /(?<=\))\s*,\s*(?=[\w-]+\()/;

export interface Consent {
  host: Host;
  allow: readonly Rule[];
  remembered: RememberedRules;
}

/** Only where the target is all that is asked about, and could not be taken for a wildcard. */
function lastingConsent({ agent, name, escalation }: ValidToolCall): ApprovalQuestion['lasting'] {
  const { target, command, grants = [] } = escalation ?? {};
  if (target === undefined || target.includes('*') || command !== undefined || grants.length > 0)
    return undefined;
  return {
    label: `allow ${target} for this session`,
    save: () => void rootOf(agent).session.append('approval/target', { toolName: name, target }),
  };
}

/** The question about what no allow rule covers, if anything is left. */
export async function questionFor(
  call: ValidToolCall,
  toolAsks: boolean,
  { host, allow, remembered }: Consent,
): Promise<ApprovalQuestion | undefined> {
  const { workspace } = host;
  const allowed = [...allow, ...(await remembered.inForce())];
  const needs = needsOf(call, toolAsks).filter((need) => !isAllowed(need, allowed, call.escalation));
  if (needs.length === 0) return undefined;

  const suggested = needs.flatMap((need) => suggestRules(need, allowed, call.escalation));
  const textsOf = (rules: readonly Rule[]) => rules.map((rule) => formatRule(rule, workspace));

  // Some paths and commands cannot be written as a rule, and one that would not work is never offered.
  function covers(rules: readonly Rule[]): boolean {
    const revived = textsOf(rules).flatMap((text) => reviveRule(text, workspace) ?? []);
    return (
      revived.length === rules.length &&
      needs.every((need) => isAllowed(need, [...allowed, ...revived], call.escalation))
    );
  }

  function objectionTo(rules: readonly Rule[]): string | undefined {
    if (!covers(rules)) return 'That does not cover this call.';
    if (!rules.every((rule) => needs.some((need) => isAbout(rule, need))))
      return 'That allows something which this call does not ask for.';
    // A saved rule is removed by typing it, so it has to be one line of visible text.
    if (/[\p{Cc}\p{Cf}]/u.test(textsOf(rules).join(''))) return 'That has invisible characters.';
    if (!rules.every((rule) => isFitToRemember(rule, host)))
      return 'That is too wide to save here. If you mean it, list it under allow: in config.yml.';
    return undefined;
  }

  const always = (rules: readonly Rule[]): Always => ({
    ...wordAlways(rules, workspace, remembered.commandFor(call.agent)),
    save: () => remembered.save(textsOf(rules), call.agent),
  });

  function check(text: string): Always {
    // A lone rule may be an exact command, with anything in it.
    const parts = suggested.length > 1 ? text.split(BETWEEN_RULES) : [text];
    const rules = parts.map((part) => parseRule(part, workspace));
    const objection = objectionTo(rules);
    if (objection) throw new DshError('INVALID_RULE', objection);
    return always(rules);
  }

  const editable = { text: textsOf(suggested).join(', '), check };
  return {
    ...wordQuestion(call, needs, workspace),
    lasting: lastingConsent(call),
    ...(covers(suggested) && { rules: textsOf(suggested) }),
    ...(remembered.canSave && !objectionTo(suggested) && { always: { ...always(suggested), editable } }),
  };
}
