// Who provides each service, and who waits for it. A key is a service's name together with its realm.
import { DshError } from '../util/errors.ts';
import { memoized } from '../util/memo.ts';
import type { Context } from './context.ts';
import type { Fiber } from './fiber.ts';

/** A service that shows each caller a view of its own, so that what the caller registers belongs to it. */
export class PerCaller<T> {
  readonly viewFor: (caller: Context) => T;

  constructor(create: (caller: Context) => T) {
    this.viewFor = memoized(create);
  }
}

export const perCaller = <T>(create: (caller: Context) => T): PerCaller<T> => new PerCaller(create);

export interface Provision {
  readonly name: string;
  readonly key: string;
  readonly value: unknown;
  readonly provider: Fiber;
  /** One promise for each loaded consumer, which resolves when that consumer has unloaded. */
  readonly leases: Set<Promise<void>>;
}

export class ServiceTable {
  readonly #provisions = new Map<string, Provision>();
  readonly #watchers = new Map<string, Set<Fiber>>();

  /** A service shows only while its provider is active. */
  visible(key: string): Provision | undefined {
    const provision = this.#provisions.get(key);
    return provision?.provider.state === 'active' ? provision : undefined;
  }

  /** All of them, or nothing if one does not show. */
  all(keys: readonly string[]): Provision[] | undefined {
    const found: Provision[] = [];
    for (const key of keys) {
      const provision = this.visible(key);
      if (!provision) return undefined;
      found.push(provision);
    }
    return found;
  }

  add(provision: Provision): void {
    const { name, key, provider } = provision;
    const rival = this.#provisions.get(key)?.provider;
    if (rival) {
      const message = `"${rival.name}" and "${provider.name}" both provide the service "${name}". Disable one.`;
      throw new DshError('DUPLICATE', message);
    }
    this.#provisions.set(key, provision);
    if (provider.state === 'active') this.announce(key);
  }

  /** Frees the key at once, and resolves when every consumer has unloaded. */
  async withdraw(provision: Provision): Promise<void> {
    if (this.#provisions.get(provision.key) === provision) {
      this.#provisions.delete(provision.key);
      this.announce(provision.key);
    }
    await Promise.all(provision.leases);
  }

  watch(keys: readonly string[], fiber: Fiber): void {
    for (const key of keys) this.#watchers.set(key, (this.#watchers.get(key) ?? new Set<Fiber>()).add(fiber));
  }

  unwatch(keys: readonly string[], fiber: Fiber): void {
    for (const key of keys) {
      const watchers = this.#watchers.get(key);
      if (watchers?.delete(fiber) && watchers.size === 0) this.#watchers.delete(key);
    }
  }

  announce(key: string): void {
    for (const fiber of this.#watchers.get(key) ?? []) fiber.refresh();
  }
}
