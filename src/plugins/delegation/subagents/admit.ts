// Whether a child may start.
import { childOrigin } from '../../../contracts/agent.ts';
import type { SubagentProvider, SubagentRequest } from '../../../contracts/subagents.ts';
import type { ScopedRegistry } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';

const SETTINGS = ['preset', 'model', 'persona', 'toolFilter', 'outputSchema', 'depthLimit'] as const;

export type Limits = Record<'maxDepth' | 'maxLive', number>;

export function admit(
  providers: ScopedRegistry<SubagentProvider>,
  { maxDepth, maxLive }: Limits,
  request: SubagentRequest,
  { isContinuable, atWork }: { isContinuable: boolean; atWork: number },
): { provider: SubagentProvider; depthLimit: number } {
  const { parent, provider: name } = request;
  const provider = providers.get(parent.ctx.scope, name);
  if (!provider) {
    const known = providers
      .list(parent.ctx.scope)
      .map((each) => each.name)
      .join(', ');
    throw new DshError('NO_PROVIDER', `There is no subagent provider "${name}" here. There are: ${known}.`);
  }
  if (provider.run) {
    const unsupported = isContinuable
      ? 'being continued'
      : SETTINGS.filter((key) => request[key] !== undefined).join(', ');
    if (unsupported)
      throw new DshError('UNSUPPORTED', `${name} is another program, and does not support ${unsupported}.`);
    if (!request.grants?.some(({ kind }) => kind === 'unsandboxed'))
      throw new DshError('DENIED', `${name} runs outside the sandbox, which needs the grant "unsandboxed".`);
  }
  const inherited = parent.parent && parent.session.last('subagent/descriptor')?.data.depthLimit;
  const depthLimit = Math.min(maxDepth, request.depthLimit ?? Infinity, inherited ?? Infinity);
  if (childOrigin(parent).delegationDepth > depthLimit)
    throw new DshError('TOO_DEEP', `Subagents can be nested ${depthLimit} deep. Do this work yourself.`);
  if (atWork >= maxLive)
    throw new DshError(
      'TOO_MANY_SUBAGENTS',
      `At most ${maxLive} subagents can work at once. Wait for one to finish.`,
    );
  return { provider, depthLimit };
}
