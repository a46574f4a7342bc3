// Gives each agent its enclosure, from the best backend that works.
import { rootOf, type Agent } from '../../../contracts/agent.ts';
import type { Host } from '../../../contracts/host.ts';
import type { Enclosure, SandboxBackend, SandboxStatus } from '../../../contracts/sandbox.ts';
import type { Disposer } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { privateCaches } from './policy.ts';
import type { Selection } from './selection.ts';
import type { Site } from './site.ts';

export const unavailable = (reasons: readonly string[]): DshError =>
  new DshError(
    'SANDBOX_UNAVAILABLE',
    `There is no working sandbox, so nothing was run. ${reasons.join(' ')} Until then, a command can run with the user's approval, by asking for the grant "unsandboxed".`,
  );

interface Opened {
  backend: SandboxBackend;
  enclosure: Enclosure;
}

export class Enclosures {
  /** By root agent. */
  readonly latest = new WeakMap<Agent, Enclosure>();
  readonly #host: Host;
  readonly #onStatus: (status: SandboxStatus) => void;
  readonly #backends = new Set<SandboxBackend>();
  readonly #opened = new Map<Agent, Promise<Opened | undefined>>();
  #selection?: Promise<Selection>;
  /** Settles when no probe runs any more. */
  #probing?: Promise<unknown>;

  constructor(host: Host, onStatus: (status: SandboxStatus) => void) {
    this.#host = host;
    this.#onStatus = onStatus;
  }

  addBackend(backend: SandboxBackend): Disposer {
    this.#backends.add(backend);
    this.#selection = undefined;
    return () => {
      this.#backends.delete(backend);
      this.#selection = undefined;
    };
  }

  /** `again` probes anew, whatever is remembered. */
  select({ again = false } = {}): Promise<Selection> {
    if (again) this.#selection = undefined;
    if (this.#selection) return this.#selection;
    this.#selection = import('./selection.ts').then(async ({ select }) => {
      const selection = await select(this.#backends, this.#host, !again);
      this.#onStatus(selection.status);
      return selection;
    });
    this.#probing = Promise.allSettled([this.#probing, this.#selection]);
    return this.#selection;
  }

  /** Subagents see their root's `/tmp` and servers. */
  async of(asking: Agent, site: Site): Promise<Enclosure> {
    const agent = rootOf(asking);
    if (!this.#opened.has(agent)) agent.ctx.effect(() => () => this.#close(agent));
    const earlier = this.#opened.get(agent);
    const opening = Promise.all([earlier, this.select()]).then(async ([opened, { backend, status }]) => {
      if (opened && opened.backend === backend && opened.enclosure.isOpen()) return opened;
      await opened?.enclosure.close();
      if (!backend) throw unavailable(status.missing);
      const enclosure = await backend.open(privateCaches(site), agent.id);
      this.latest.set(agent, enclosure);
      return { backend, enclosure };
    });
    this.#opened.set(
      agent,
      opening.catch(() => undefined),
    );
    return (await opening).enclosure;
  }

  async closeAll(): Promise<void> {
    // A probe that was left behind would leave its folder behind too.
    await this.#probing;
    await Promise.all([...this.#opened.keys()].map((agent) => this.#close(agent)));
  }

  async #close(agent: Agent): Promise<void> {
    const opened = this.#opened.get(agent);
    this.#opened.delete(agent);
    this.latest.delete(agent);
    await (await opened)?.enclosure.close();
  }
}
