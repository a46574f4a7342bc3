// Knows each caller's policy. An agent's own stays the same object for as long as the machine stays as it was.
import { join } from 'node:path';
import { rootOf, type Agent } from '../../../contracts/agent.ts';
import type { Caller, SandboxMode, SandboxPolicy } from '../../../contracts/sandbox.ts';
import { ancestorsOf } from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';
import { savedOutputFolder } from '../../../shared/spill.ts';
import { realPath } from '../../../util/real-path.ts';
import { buildPolicy } from './policy.ts';
import { Protection, worktreeAround } from './protection.ts';
import { withScratch } from './scratch.ts';
import { surveySite, type Site } from './site.ts';

const NO_RULES = [] as const;

export class Policies {
  readonly #ctx: Context;
  readonly #added: readonly string[];
  readonly #ungranted = new WeakMap<Agent, { site: Site; mode: SandboxMode; policy: SandboxPolicy }>();
  #alsoWritable?: string[];
  #protection?: Protection;
  #site?: Site;

  constructor(ctx: Context, added: readonly string[]) {
    this.#ctx = ctx;
    this.#added = added;
  }

  get alsoWritable(): string[] {
    return (this.#alsoWritable ??= [...worktreeAround(this.#ctx.host.workspace), ...this.#added]);
  }

  get protection(): Protection {
    return (this.#protection ??= new Protection(this.#ctx.host, this.alsoWritable));
  }

  get site(): Site {
    const deny = this.#ctx.get('rules')?.deny ?? NO_RULES;
    if (this.#site?.deny !== deny) this.#site = surveySite(this.#ctx.host, this.protection, deny);
    return this.#site;
  }

  dropSurvey({ evenIfCurrent = false } = {}): void {
    if (evenIfCurrent || !this.#site?.isCurrent()) this.#site = undefined;
  }

  current(caller: Caller): SandboxPolicy | undefined {
    this.dropSurvey();
    return this.known(caller);
  }

  /** By the last survey, which will do for the file tools: they need no mounts. */
  known({ agent, grants }: Caller): SandboxPolicy | undefined {
    const { host, permissions } = this.#ctx;
    const mode = permissions.preset(agent).sandbox;
    if (mode === 'danger-full-access' || grants.some(({ kind }) => kind === 'unsandboxed')) return undefined;
    const { site } = this;
    const known = this.#ungranted.get(agent);
    if (grants.length === 0 && known?.site === site && known.mode === mode) return known.policy;

    const root = rootOf(agent);
    const outputs = [agent.id, ...ancestorsOf(root.session.header)].map((id) => savedOutputFolder(host, id));
    const shown = [join(host.home, 'skills'), ...outputs].map(realPath);
    const built = buildPolicy({ site, readOnly: mode === 'read-only', grants, shown });
    const policy = process.platform === 'linux' ? built : withScratch(built, root);
    if (grants.length === 0) this.#ungranted.set(agent, { site, mode, policy });
    return policy;
  }
}
