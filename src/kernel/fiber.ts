// A fiber is one mounted plugin. It loads while the services that it injects are there, and unloads when they go.
import { DshError } from '../util/errors.ts';
import { validate } from '../util/schema.ts';
import { withinTime } from '../util/time-limit.ts';
import type { Context } from './context.ts';
import { collect, Effects, type Disposer } from './effects.ts';
import { applyPlugin, type Plugin } from './plugin.ts';
import type { Provision, ServiceTable } from './services.ts';

export type FiberState = 'pending' | 'loading' | 'active' | 'failed' | 'unloading' | 'disposed';

/** One stretch of being loaded. A reload starts a new one, so a stale context can register nothing. */
export interface Activation {
  readonly effects: Effects;
  readonly injected: readonly Provision[];
  readonly provided: Set<Provision>;
  readonly parent?: Activation;
}

export interface MountOptions {
  /** Replaces the plugin's own name. */
  name?: string;
  /** More services to wait for. */
  inject?: readonly string[];
}

export class Fiber implements PromiseLike<void> {
  readonly name: string;
  readonly inject: readonly string[];
  readonly children = new Set<Fiber>();
  /** Why it failed. */
  error: unknown;

  readonly #mountPoint: Context;
  readonly #plugin: Plugin;
  readonly #config: unknown;
  readonly #table: ServiceTable;
  /** Where the table has each of `inject`. */
  readonly #keys: readonly string[];
  #state: FiberState = 'pending';
  #activation?: Activation;
  #releaseLeases?: () => void;
  #transition?: Promise<void>;
  #disposing = false;
  #onDisposed?: () => void;

  constructor(mountPoint: Context, plugin: Plugin, config: unknown, options: MountOptions = {}) {
    this.name = options.name ?? (plugin.name || 'anonymous');
    this.inject = [...new Set([...(plugin.inject ?? []), ...(options.inject ?? [])])];
    this.#mountPoint = mountPoint;
    this.#plugin = plugin;
    this.#config = config;
    this.#table = mountPoint.kernel.services;
    this.#keys = this.inject.map((name) => mountPoint.keyOf(name));
    this.#table.watch(this.#keys, this);
  }

  get state(): FiberState {
    return this.#state;
  }

  /** It is on its way to another state. */
  get isChanging(): boolean {
    return this.#transition !== undefined;
  }

  /** What it has injected and provided, while it is loaded. */
  get services(): { injected: readonly Provision[]; provided: readonly Provision[] } {
    const { injected = [], provided = [] } = this.#activation ?? {};
    return { injected, provided: [...provided] };
  }

  /** Itself, and every fiber below it. */
  get family(): Fiber[] {
    return [this, ...[...this.children].flatMap((child) => child.family)];
  }

  /** The injected services that nothing provides. */
  get missing(): string[] {
    return this.inject.filter((name) => !this.#table.visible(this.#mountPoint.keyOf(name)));
  }

  /** Waits until it comes to rest, which may be as pending, and rejects if it failed. */
  then<A = void, B = never>(
    onRest?: ((value: undefined) => A | PromiseLike<A>) | null,
    onFailure?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const rested = this.#rest().then(() => {
      if (this.#state === 'failed') throw this.error;
      return undefined;
    });
    return rested.then(onRest, onFailure);
  }

  /** Hangs the fiber in its parent's tree, from which it leaves again when either is disposed. */
  attach(parent: Fiber, effects: Effects): void {
    const detach = effects.add(() => () => this.dispose());
    parent.children.add(this);
    this.#onDisposed = () => {
      parent.children.delete(this);
      void detach();
    };
    this.refresh();
  }

  dispose(): Promise<void> {
    this.#disposing = true;
    this.refresh();
    return this.#rest();
  }

  report(error: unknown): void {
    this.#mountPoint.emit('kernel/error', error, this);
  }

  /** Brings the state in line with the world. A change during a transition is seen when that has ended. */
  refresh(): void {
    if (this.#transition || this.#isInLine()) return;
    this.#transition = this.#converge();
    this.#mountPoint.kernel.transitions.add(this.#transition);
  }

  async #rest(): Promise<void> {
    while (this.#transition) await this.#transition;
  }

  async #converge(): Promise<void> {
    await Promise.resolve(); // A plugin is never entered from the middle of another's call.
    while (!this.#isInLine()) {
      const wanted = this.#wanted();
      if (this.#activation) await this.#leave(this.#activation);
      else if (wanted) await this.#load(wanted);
      else this.#finish();
    }
    if (this.#transition) this.#mountPoint.kernel.transitions.delete(this.#transition);
    this.#transition = undefined;
  }

  /** The services with which it should be loaded, if it should be. */
  #wanted(): Provision[] | undefined {
    return this.#disposing ? undefined : this.#table.all(this.#keys);
  }

  #isInLine(): boolean {
    if (this.#disposing) return this.#state === 'disposed';
    const wanted = this.#wanted();
    const injected = this.#activation?.injected;
    return wanted && injected ? wanted.every((each, at) => each === injected[at]) : wanted === injected;
  }

  async #load(injected: Provision[]): Promise<void> {
    const { limitMs } = this.#mountPoint;
    const effects = new Effects(this.name, (error) => this.report(error), limitMs);
    const activation = {
      effects,
      injected,
      provided: new Set<Provision>(),
      parent: this.#mountPoint.activation,
    };
    this.#activation = activation;
    this.#takeLeases(injected);
    this.#enter('loading');
    const disposers: Disposer[] = [];
    try {
      const config = await this.#validConfig();
      const ctx = this.#mountPoint.derive({ fiber: this, activation });
      let applying: Promise<void> | undefined;
      try {
        applying = collect(applyPlugin(this.#plugin, ctx, config), disposers);
        await withinTime(applying, limitMs, 'loading');
      } finally {
        if (disposers.length > 0) effects.add(() => disposers.splice(0));
        // One that was given up on may still finish, and what it then hands back is undone at once.
        const undoLate = async () => {
          for (const disposer of disposers.reverse()) await disposer();
        };
        void applying?.then(undoLate, undoLate).catch((error: unknown) => this.report(error));
      }
    } catch (error) {
      await this.#undo(activation);
      this.error = error;
      this.#enter('failed');
      return;
    }
    this.#enter('active');
    for (const { key } of activation.provided) this.#table.announce(key);
  }

  async #validConfig(): Promise<unknown> {
    const config = this.#config ?? {};
    if (!this.#plugin.Config) return config;
    const result = await validate(this.#plugin.Config, config);
    if (result.problems !== undefined)
      throw new DshError('INVALID_CONFIG', `invalid config: ${result.problems}`);
    return result.value;
  }

  async #leave(activation: Activation): Promise<void> {
    if (this.#state === 'active') {
      this.#enter('unloading');
      await this.#undo(activation);
    }
    this.#activation = this.error = undefined;
    if (!this.#disposing) this.#enter('pending');
  }

  /** Consumers go first, so that their disposers still find a working service. */
  async #undo({ provided, effects }: Activation): Promise<void> {
    await Promise.all([...provided].map((provision) => this.#table.withdraw(provision)));
    await effects.close();
    this.#releaseLeases?.();
  }

  #takeLeases(injected: Provision[]): void {
    const lease = new Promise<void>((resolve) => {
      this.#releaseLeases = () => {
        for (const { leases } of injected) leases.delete(lease);
        resolve();
      };
    });
    for (const { leases } of injected) leases.add(lease);
  }

  #finish(): void {
    this.#table.unwatch(this.#keys, this);
    this.#enter('disposed');
    this.#onDisposed?.();
  }

  #enter(state: FiberState): void {
    this.#state = state;
    this.#mountPoint.emit('kernel/state', this);
  }
}
