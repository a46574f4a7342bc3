// Starts a program under its caller's policy.
import { mkdirSync } from 'node:fs';
import type { Agent } from '../../../contracts/agent.ts';
import { reminder } from '../../../contracts/message.ts';
import type { Caller, Invocation, SandboxPolicy, SandboxStatus } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { savedOutputFolder } from '../../../shared/spill.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { trustedPath } from '../../../util/programs.ts';
import { unavailable, type Enclosures } from './enclosures.ts';
import type { Policies } from './policies.ts';
import { withRules } from './policy.ts';

const NOT_THE_BACKENDS_FAULT = new Set<unknown>(['GRANT_UNAVAILABLE', 'TMP_BUSY']);

const MOST_NAMED = 5;
const told = new WeakMap<Agent, string>();

/** Says why git fails on a tracked file that is hidden, once for each set of files. */
function warnOfHiddenTracked(ctx: Context, agent: Agent, { rules }: SandboxPolicy): void {
  const files = rules.filter(({ access, tracked }) => access === 'none' && tracked);
  const named = files.slice(0, MOST_NAMED).map(({ path }) => displayPath(path, ctx.host.workspace));
  const names = named.join(', ') + (files.length > MOST_NAMED ? ' and more' : '');
  if (files.length === 0 || told.get(agent) === names) return;
  told.set(agent, names);
  const text = `Git tracks ${names}, which the sandbox hides. In the sandbox git sees a change there that is not real, so \`git commit -a\`, \`git add -A\`, \`git stash\` and a plain \`git diff\` fail.`;
  warnUser(ctx, text);
  agent.inject(
    reminder('sandbox', `${text} Give git the paths that you changed, and never stage a hidden one.`),
  );
}

async function requireConsent(ctx: Context, status: SandboxStatus, { signal }: Caller): Promise<void> {
  if (status.enforcement !== 'partial') return;
  const consent = ctx.get('partialSandbox');
  if (!consent) throw unavailable(['No plugin can accept a partial sandbox.', ...status.missing]);
  await consent.require(status, signal);
}

export async function launch<T extends { ended: Promise<unknown> }>(
  { ctx, policies, enclosures }: { ctx: Context; policies: Policies; enclosures: Enclosures },
  caller: Caller,
  { argv, pipes }: { argv: readonly string[]; pipes: string },
  start: (launch: Invocation) => Promise<T>,
): Promise<T> {
  const env = { PATH: trustedPath(ctx.host) };

  async function attempt(policy: SandboxPolicy | undefined): Promise<T> {
    if (!policy) return start({ argv, env });
    const enclosure = await enclosures.of(caller.agent, policies.site);
    warnOfHiddenTracked(ctx, caller.agent, policy);
    // Only what exists can be mounted.
    for (const folder of [savedOutputFolder(ctx.host, caller.agent.id), policies.site.ownCache])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    const rules = withRules(policy.rules, [{ path: pipes, access: 'read', pipes: true }]);
    let end = (): void => undefined;
    const ended = new Promise<void>((resolve) => (end = resolve));
    const starting = ctx
      .serial('sandbox/starting', { caller, enclosure, ended })
      .then(() => start({ argv: enclosure.wrap({ ...policy, rules }, argv), env }));
    void starting.then((started) => started.ended).then(end, end);
    return starting;
  }

  const policy = policies.current(caller);
  if (policy) await requireConsent(ctx, (await enclosures.select()).status, caller);
  try {
    return await attempt(policy);
  } catch (error) {
    if (!policy || NOT_THE_BACKENDS_FAULT.has(codeOf(error))) throw error;
  }
  const { backend, status } = await enclosures.select({ again: true });
  if (!backend) throw unavailable(status.missing);
  await requireConsent(ctx, status, caller);
  // A path that was to be covered may have changed under the first try.
  policies.dropSurvey({ evenIfCurrent: true });
  return attempt(policies.known(caller)).catch((error: unknown) => {
    throw unavailable([`${backend.name} could not start here (${messageOf(error)}).`]);
  });
}
