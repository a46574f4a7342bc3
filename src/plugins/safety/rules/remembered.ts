// The allow rules that the user saved by answering "always". They are kept per workspace, in dsh's home.
import * as v from 'valibot';
import type { Rule } from '../../../contracts/rules.ts';
import type { Context } from '../../../kernel/index.ts';
import { formatRule, parseRule } from '../../../shared/rule-syntax.ts';
import { messageOf, orNothing, UsageError } from '../../../util/errors.ts';

const ALLOWED = { name: 'allowed', perWorkspace: true, schema: v.array(v.string()), initial: [] };

export const savedRules = (ctx: Context) => ctx.get('storage')?.domain<string[]>(ALLOWED);

export const remembered = async (ctx: Context): Promise<string[]> => (await savedRules(ctx)?.read()) ?? [];

/**
 * The rules that saved texts stand for. A saved path was real, so if it now leads elsewhere, a link was put in
 * its place, and the consent does not follow it.
 */
export const revive = (texts: readonly string[], workspace: string): Rule[] =>
  texts.flatMap((text) => {
    const rule = orNothing(() => parseRule(text, workspace));
    return rule && formatRule(rule, workspace) === text ? rule : [];
  });

/** Read afresh, so that a removal reaches running sessions. If they cannot be read, the user is asked. */
export async function rulesInForce(ctx: Context): Promise<Rule[]> {
  try {
    return revive(await remembered(ctx), ctx.host.workspace);
  } catch (error) {
    ctx.get('interact')?.notify({ level: 'error', text: `Saved rules are ignored. ${messageOf(error)}` });
    return [];
  }
}

export async function forget(ctx: Context, text: string): Promise<void> {
  const rule = text.trim();
  if (!(await remembered(ctx)).includes(rule)) {
    const message = `No rule ${JSON.stringify(rule)} is saved for this workspace. See: dsh permissions list`;
    throw new UsageError('UNKNOWN_RULE', message);
  }
  await savedRules(ctx)?.update((saved) => saved.filter((other) => other !== rule));
}
