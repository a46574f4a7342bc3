// Decides a call that rules have a bearing on. It brings the shell parser, so it is loaded on first use.
import { rootOf, type Agent } from '../../../contracts/agent.ts';
import type { Always, ApprovalQuestion } from '../../../contracts/approval.ts';
import type { Rule } from '../../../contracts/rules.ts';
import { shellQuote } from '../../../contracts/shell.ts';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { formatRule, parseRule } from '../../../shared/rule-syntax.ts';
import { DshError } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { isAbout, isAllowed, needsOf } from './needs.ts';
import { wordQuestion } from './question.ts';
import { revive, rulesInForce, savedRules } from './remembered.ts';
import { isFitToRemember, suggestRules } from './suggest.ts';

export { patternProblem } from './denied-commands.ts';
export { denyingRule } from './deny.ts';
export { isAllowed };

const BETWEEN_RULES = /(?<=\))\s*,\s*(?=[\w-]+\()/;

/** Shows every rule in full, since these are what is stored. */
function offerToSave(ctx: Context, agent: Agent, rules: readonly Rule[]): Always {
  const { workspace } = ctx.host;
  const texts = rules.map((rule) => formatRule(rule, workspace));
  const patterns = rules.map((rule) => (rule.kind === 'network' ? rule.pattern : undefined));
  const commands = ctx.get('commands')?.list(agent) ?? [];
  const command = commands.some(({ name }) => name === 'permissions') ? '/permissions' : undefined;
  return {
    label: patterns.includes(undefined)
      ? `always allow: ${texts.join(', ')}`
      : `always allow the network for: ${patterns.join(', ')}`,
    detail: `in ${displayPath(workspace)}, until removed with ${command ?? 'dsh permissions'}`,
    async save() {
      await savedRules(ctx)?.update((saved) => [...new Set([...saved, ...texts])]);
      for (const rule of texts) {
        const text = `Saved the rule ${rule}. To remove it: ${command ?? `dsh permissions remove ${shellQuote(rule)}`}`;
        ctx.get('interact')?.notify({ level: 'info', text, isKept: true });
      }
    },
  };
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
  ctx: Context,
  call: ValidToolCall,
  toolAsks: boolean,
  allow: readonly Rule[],
): Promise<ApprovalQuestion | undefined> {
  const { workspace } = ctx.host;
  const allowed = [...allow, ...(await rulesInForce(ctx))];
  const needs = needsOf(call, toolAsks).filter((need) => !isAllowed(need, allowed, call.escalation));
  if (needs.length === 0) return undefined;

  const suggested = needs.flatMap((need) => suggestRules(need, allowed, call.escalation));
  const textsOf = (rules: readonly Rule[]) => rules.map((rule) => formatRule(rule, workspace));

  // Some paths and commands cannot be written as a rule, and one that would not work is never offered.
  function covers(rules: readonly Rule[]): boolean {
    const revived = revive(textsOf(rules), workspace);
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
    if (!rules.every((rule) => isFitToRemember(rule, ctx.host)))
      return 'That is too wide to save here. If you mean it, list it under allow: in config.yml.';
    return undefined;
  }

  function check(text: string): Always {
    // A lone rule may be an exact command, with anything in it.
    const parts = suggested.length > 1 ? text.split(BETWEEN_RULES) : [text];
    const rules = parts.map((part) => parseRule(part, workspace));
    const objection = objectionTo(rules);
    if (objection) throw new DshError('INVALID_RULE', objection);
    return offerToSave(ctx, call.agent, rules);
  }

  const editable = { text: textsOf(suggested).join(', '), check };
  const canSave = savedRules(ctx) && !objectionTo(suggested);
  return {
    ...wordQuestion(call, needs, workspace),
    lasting: lastingConsent(call),
    ...(covers(suggested) && { rules: textsOf(suggested) }),
    ...(canSave && { always: { ...offerToSave(ctx, call.agent, suggested), editable } }),
  };
}
