// Decides a call that rules have a bearing on. It brings the shell parser, so it is loaded on first use.
import type { ApprovalQuestion } from '../../../contracts/approval.ts';
import type { Host } from '../../../contracts/host.ts';
import { formatRule, type Rule } from '../../../contracts/rules.ts';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import { isAllowed, needsOf } from './needs.ts';
import { wordAlways, wordQuestion } from './question.ts';
import { type RememberedRules, reviveRule } from './remembered.ts';
import { isFitToRemember, suggestRules } from './suggest.ts';

export { patternProblem } from './denied-commands.ts';
export { denyingRule } from './deny.ts';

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
    save: () => void agent.session.append('approval/target', { toolName: name, target }),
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
  const texts = suggested.map((rule) => formatRule(rule, workspace));
  // Some paths and commands cannot be written as a rule, and one that would not work is never offered.
  const revived = texts.flatMap((text) => reviveRule(text, workspace) ?? []);
  const works =
    revived.length === texts.length &&
    needs.every((need) => isAllowed(need, [...allowed, ...revived], call.escalation));
  // A saved rule is removed by typing it, so it has to be one line of visible text.
  const isLegible = !/[\p{Cc}\p{Cf}]/u.test(texts.join(''));
  const canRemember =
    works && isLegible && remembered.canSave && suggested.every((rule) => isFitToRemember(rule, host));
  return {
    ...wordQuestion(call, needs, workspace),
    lasting: lastingConsent(call),
    ...(works && { rules: texts }),
    ...(canRemember && {
      always: {
        ...wordAlways(suggested, workspace, remembered.commandFor(call.agent)),
        save: () => remembered.save(texts, call.agent),
      },
    }),
  };
}
