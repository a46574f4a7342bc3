// Keeps every session's forwards current, and shows them. Nothing is polled unless a program runs in a sandbox.
import type { Agent } from '../../../contracts/agent.ts';
import type { Enclosure, SandboxStart } from '../../../contracts/sandbox.ts';
import type { Context, Dispose } from '../../../kernel/index.ts';
import { tellUser } from '../../../shared/notices.ts';
import { BackoffTimer } from '../../../util/backoff-timer.ts';
import { confinedActivity } from '../../../util/confined-processes.ts';
import { DshError } from '../../../util/errors.ts';
import { trustedPath } from '../../../util/programs.ts';
import { Bridge, type Forward } from './bridge.ts';

/** The servers that a test suite starts and stops are not worth a line. */
const ANNOUNCE_AFTER_MS = 800;
const MOST_SHOWN = 3;

export class Forwarder {
  readonly #ctx: Context;
  readonly #bridges = new Map<Enclosure, Bridge>();
  readonly #timer = new BackoffTimer(() => this.#look());
  #updating?: Promise<void>;
  #mark?: string;
  #shown = '';
  #hide?: Dispose;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  async prepare({ caller: { agent, grants }, enclosure, ended }: SandboxStart): Promise<void> {
    const bridge = this.#bridgeOf(enclosure, agent);
    this.wake();
    if (enclosure.sharesHostNetwork || grants.some(({ kind }) => kind === 'network')) return;
    for (const grant of grants) {
      if (grant.kind !== 'port') continue;
      if (!bridge)
        throw new DshError('GRANT_UNAVAILABLE', 'This machine cannot open a single port. Ask for "network".');
      await bridge.grant(grant.port, ended);
    }
  }

  wake(): void {
    if (this.#bridges.size > 0) this.#timer.restart();
  }

  close(): void {
    this.#timer.stop();
    for (const enclosure of this.#bridges.keys()) this.#drop(enclosure);
  }

  #bridgeOf(enclosure: Enclosure, agent: Agent): Bridge | undefined {
    const { loopback } = enclosure;
    if (loopback && !this.#bridges.has(enclosure)) {
      this.#bridges.set(enclosure, new Bridge({ ...loopback, searchPath: trustedPath(this.#ctx.host) }));
      agent.ctx.effect(() => () => this.#drop(enclosure));
    }
    return this.#bridges.get(enclosure);
  }

  #drop(enclosure: Enclosure): void {
    this.#bridges.get(enclosure)?.close();
    this.#bridges.delete(enclosure);
    this.#show();
  }

  #look(): boolean {
    // Asked first, so that the update sees the end of whatever made it busy.
    const { busy, mark } = confinedActivity();
    if (this.#updating) return true;
    const hasStirred = mark === undefined || mark !== this.#mark;
    this.#mark = mark;
    this.#updating = this.#update(hasStirred)
      .catch((error: unknown) => this.#ctx.fiber.report(error))
      .finally(() => (this.#updating = undefined));
    return busy;
  }

  async #update(hasStirred: boolean): Promise<void> {
    for (const [enclosure, bridge] of this.#bridges) {
      if (!enclosure.isOpen()) this.#drop(enclosure);
      else if (hasStirred) await bridge.update();
    }
    this.#show();
  }

  #announce(forward: Forward): void {
    const { to, hostPort } = forward;
    const moved = hostPort === to.port ? '' : `, because ${to.port} is not free on this machine`;
    tellUser(this.#ctx, `The sandbox's port ${to.port} is open at http://localhost:${hostPort}${moved}.`);
    forward.isAnnounced = true;
  }

  #show(): void {
    const forwards = [...this.#bridges.values()].flatMap((bridge) => [...bridge.forwards.values()]);
    const lasting = forwards.filter(({ since }) => Date.now() - since >= ANNOUNCE_AFTER_MS);
    for (const forward of lasting) if (!forward.isAnnounced) this.#announce(forward);
    const ports = lasting.map(({ hostPort }) => hostPort);
    const more = ports.length > MOST_SHOWN ? ` +${ports.length - MOST_SHOWN}` : '';
    const text = ports.length > 0 ? `localhost:${ports.slice(0, MOST_SHOWN).join(', ')}${more}` : '';
    if (text === this.#shown) return;
    this.#shown = text;
    void this.#hide?.();
    this.#hide = text ? this.#ctx.get('interact')?.status('ports', { text, order: 25 }) : undefined;
  }
}
