// Applies the deny and allow rules to every tool call, and words the question about what they leave open.
import * as v from 'valibot';
import { rootOf } from '../../../contracts/agent.ts';
import type { ApprovalQuestion } from '../../../contracts/approval.ts';
import { settingsFolder, twinOf, type Host } from '../../../contracts/host.ts';
import type { Rule, Rules } from '../../../contracts/rules.ts';
import type { ToolDecision, ValidToolCall } from '../../../contracts/tools.ts';
import { type Context, definePlugin, perCaller } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { formatRule, parseRule } from '../../../shared/rule-syntax.ts';
import { messageOf, UsageError } from '../../../util/errors.ts';
import { forget, remembered } from './remembered.ts';

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    /** A yes to a tool's target, such as a host, which lasts for the session. */
    'approval/target': { toolName: string; target: string };
  }
}

const loadJudge = () => import('./judge.ts');

function parseRules(setting: string, texts: readonly string[], workspace: string): Rule[] {
  try {
    return texts.map((text) => parseRule(text, workspace));
  } catch (error) {
    throw new UsageError('INVALID_RULE', `In ${setting}, ${messageOf(error)}`);
  }
}

/** A worktree is allowed what its checkout is, in place of the checkout, and is denied both. */
function twinRule(host: Host, rule: Rule): Rule {
  const path = 'path' in rule && twinOf(host, rule.path);
  return path ? { ...rule, path } : rule;
}
const withTwins = (host: Host, rules: readonly Rule[]): Rule[] => [
  ...new Set(rules.flatMap((rule) => [rule, twinRule(host, rule)])),
];

/** An allow pattern that bash cannot read only leads to a question, but such a deny pattern would protect nothing. */
async function checkDenyPatterns(deny: readonly Rule[], workspace: string): Promise<void> {
  for (const rule of deny) {
    const problem = 'pattern' in rule && rule.pattern && (await loadJudge()).patternProblem(rule.pattern);
    if (!problem) continue;
    const text = JSON.stringify(formatRule(rule, workspace));
    throw new UsageError(
      'INVALID_RULE',
      `In deny, ${text} is not a valid rule: ${problem}. Write it as in bash.`,
    );
  }
}

/** Any word is a possible tool name, so a misspelt rule shows only once the tools are known. */
function warnOfUnknownTools(ctx: Context, rules: readonly Rule[]): void {
  // MCP tools may come later.
  const named = rules.flatMap((rule) =>
    rule.kind === 'tool' && !rule.name.startsWith('mcp__') ? rule.name : [],
  );
  if (named.length === 0) return;
  const stop = ctx.on('agent/pre-step', ({ agent }, next) => {
    void stop();
    const known = ctx.tools.list(agent).map(({ name }) => name.toLowerCase());
    for (const name of new Set(named.filter((name) => !known.includes(name.toLowerCase())))) {
      warnUser(ctx, `A rule names the tool "${name}", which does not exist. Check its spelling.`);
    }
    return next();
  });
}

/** One answer settles both, so the other listener's question is shown too, and no rule can stand in for it. */
function joinQuestions(
  { title, body, facts = [] }: ApprovalQuestion,
  other: ApprovalQuestion,
): ApprovalQuestion {
  return { title, body, facts: [...facts, { label: 'Also', text: other.title }, ...(other.facts ?? [])] };
}

export default definePlugin({
  name: 'rules',
  inject: ['host', 'permissions', 'sessions', 'tools'],
  Config: v.strictObject({
    allow: v.optional(v.array(v.string()), []),
    deny: v.optional(v.array(v.string()), []),
  }),
  async apply(ctx, config) {
    const { host } = ctx;
    const { workspace } = host;
    const allow = parseRules('allow', config.allow, settingsFolder(host)).map((rule) => twinRule(host, rule));
    let deny = withTwins(host, parseRules('deny', config.deny, settingsFolder(host)));
    await checkDenyPatterns(deny, workspace);
    warnOfUnknownTools(ctx, [...allow, ...deny]);

    const approvedIn = ctx.sessions.fold<Rule[]>({
      init: () => [],
      apply: (rules, { type, data }) =>
        type === 'approval/target'
          ? [...rules, { kind: 'tool', name: data.toolName, pattern: data.target }]
          : rules,
    });
    const denying = async (rules: readonly Rule[], call: ValidToolCall) =>
      (await loadJudge()).denyingRule(ctx, rules, call);
    const viewFor = (caller: Context): Rules => ({
      allow,
      get deny() {
        return deny;
      },
      async addDeny(rule) {
        await checkDenyPatterns([rule], workspace);
        return caller.effect(() => {
          const added = withTwins(host, [rule]);
          deny = [...deny, ...added];
          return () => (deny = deny.filter((other) => !added.includes(other)));
        });
      },
      matching: (rules, call) => denying(withTwins(host, rules), call),
      async tests() {
        const { isAllowed, denyingRule } = await loadJudge();
        return {
          allows: (rules, { name, escalation }) => isAllowed({ kind: 'tool', name }, rules, escalation),
          denies: (rules, call) => denyingRule(ctx, rules, call) !== undefined,
        };
      },
      remembered: () => remembered(ctx),
      forget: (rule) => forget(ctx, rule),
    });
    ctx.provide('rules', perCaller(viewFor));

    async function decide(call: ValidToolCall, next: () => Promise<ToolDecision>): Promise<ToolDecision> {
      const rule = deny.length > 0 && (await denying(deny, call));
      if (rule) {
        const reason = `The user's deny rule ${formatRule(rule, workspace)} blocks this. Do not work around it.`;
        return { kind: 'deny', reason };
      }

      const decision = await next();
      // Another listener can waive a tool's own question, but never the one about leaving the sandbox.
      const toolAsks = decision.kind === 'ask' && call.tool.needsApproval === true;
      if (decision.kind === 'deny' || !(toolAsks || call.escalation?.grants.length)) return decision;

      const other = decision.kind === 'ask' ? decision.question : undefined;
      const allowed = [...allow, ...approvedIn(rootOf(call.agent).session)];
      const mayAsk = ctx.permissions.preset(call.agent).approval !== 'never';
      const own = mayAsk ? await (await loadJudge()).questionFor(ctx, call, toolAsks, allowed) : undefined;
      const question = own && other ? joinQuestions(own, other) : (own ?? other);
      return question ? { kind: 'ask', question } : { kind: 'allow' };
    }

    // Outermost, so that no other listener answers before a deny rule is heard.
    ctx.on('tools/pre-execute', decide, { prepend: true });
  },
});
