// Gives each agent its enclosure, from the best backend that works.
import type { Agent } from '../../../contracts/agent.ts';
import type { Host } from '../../../contracts/host.ts';
import type { Enclosure, SandboxBackend, SandboxStatus } from '../../../contracts/sandbox.ts';
import type { Disposer } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import type { Selection } from './selection.ts';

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

  async of(agent: Agent, caches: readonly string[]): Promise<Enclosure> {
    if (!this.#opened.has(agent)) agent.ctx.effect(() => () => this.#close(agent));
    const earlier = this.#opened.get(agent);
    const opening = Promise.all([earlier, this.select()]).then(async ([opened, { backend, status }]) => {
      if (opened && opened.backend === backend && opened.enclosure.isOpen()) return opened;
      await opened?.enclosure.close();
      if (!backend) throw unavailable(status.missing);
      return { backend, enclosure: await backend.open(caches) };
    });
    this.#opened.set(
      agent,
      opening.catch(() => undefined),
    );
    return (await opening).enclosure;
  }

  async refresh(agent: Agent): Promise<void> {
    (await this.#opened.get(agent))?.enclosure.refresh();
  }

  async closeAll(): Promise<void> {
    // A probe that was left behind would leave its folder behind too.
    await this.#probing;
    await Promise.all([...this.#opened.keys()].map((agent) => this.#close(agent)));
  }

  async #close(agent: Agent): Promise<void> {
    const opened = this.#opened.get(agent);
    this.#opened.delete(agent);
    await (await opened)?.enclosure.close();
  }
}
