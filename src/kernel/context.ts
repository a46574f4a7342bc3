// A context is a plugin's handle on the tree: it finds services, and owns whatever is registered through it.
import { DshError } from '../util/errors.ts';
import type {
  ArgumentsOf,
  BailEvents,
  EmitEvents,
  Listeners,
  ParallelEvents,
  ResultOf,
  SerialEvents,
  Services,
  WaterfallEvents,
} from './declarations.ts';
import type { Dispose, Effect } from './effects.ts';
import type { Listener } from './events.ts';
import { Fiber, type Activation, type MountOptions } from './fiber.ts';
import type { Kernel } from './kernel.ts';
import type { Plugin } from './plugin.ts';
import type { Scope } from './scope.ts';
import { PerCaller, type Provision } from './services.ts';

/** Where a context stands. Only the one on which the root is mounted has no fiber. */
interface Place {
  readonly kernel: Kernel;
  readonly scope: Scope;
  readonly realms: Readonly<Record<string, string>>;
  readonly overlays: Readonly<Record<string, object>>;
  readonly fiber?: Fiber;
  readonly activation?: Activation;
  readonly limitMs?: number;
  readonly isSealed?: boolean;
}

let privateRealms = 0;

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging -- `expose` defines the services' getters. */
export interface Context extends Services {}

export class Context {
  readonly kernel: Kernel;
  readonly scope: Scope;
  /** @internal */
  readonly activation?: Activation;
  readonly #place: Place;

  constructor(place: Place) {
    this.kernel = place.kernel;
    this.scope = place.scope;
    this.activation = place.activation;
    this.#place = place;
  }

  get fiber(): Fiber {
    return this.#place.fiber ?? this.kernel.root;
  }

  /** @internal */
  get limitMs(): number | undefined {
    return this.#place.limitMs;
  }

  /** @internal */
  derive(changes: Partial<Place>): Context {
    return new Context({ ...this.#place, ...changes });
  }

  /** @internal */
  keyOf(name: string): string {
    const realm = this.#place.realms[name];
    return realm ? `${name}\n${realm}` : name;
  }

  get #owner(): Activation {
    if (!this.activation) throw new DshError('INACTIVE_FIBER', 'This context belongs to no plugin.');
    return this.activation;
  }

  // Effects and plugins

  /** Runs `effect` now, and its disposers when this plugin unloads or the result is called. */
  effect(effect: Effect): Dispose {
    return this.#owner.effects.add(effect);
  }

  plugin<Config>(plugin: Plugin<Config>, config?: unknown, options?: MountOptions): Fiber {
    const fiber = new Fiber(this, plugin, config, options);
    try {
      for (const name of fiber.inject) this.#expose(name);
      fiber.attach(this.fiber, this.#owner.effects);
    } catch (error) {
      void fiber.dispose();
      throw error;
    }
    return fiber;
  }

  // Services

  provide<Name extends keyof Services>(
    name: Name,
    value: Services[Name] | PerCaller<Services[Name]>,
  ): Dispose {
    const { provided } = this.#owner;
    if (this.#place.isSealed && !this.#place.realms[name]) {
      const remedy = `Give its row "isolate: { ${name}: true }".`;
      throw new DshError('NOT_ISOLATED', `The service "${name}" would reach every agent. ${remedy}`);
    }
    const provision: Provision = {
      name,
      key: this.keyOf(name),
      value,
      provider: this.fiber,
      leases: new Set(),
    };
    return this.effect(() => {
      this.#expose(name);
      this.kernel.services.add(provision);
      provided.add(provision);
      return () => this.kernel.services.withdraw(provision).then(() => provided.delete(provision));
    });
  }

  /** A service that the plugin can do without. Ask each time, since it may come and go. */
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined {
    const provision = this.kernel.services.visible(this.keyOf(name));
    return provision && (this.#view(provision) as Services[Name]);
  }

  #view({ value }: Provision): unknown {
    return value instanceof PerCaller ? value.viewFor(this) : value;
  }

  /** `ctx.<name>` gives what this plugin or an ancestor injected or provided, even while it unloads. */
  #held(name: string): unknown {
    const key = this.keyOf(name);
    const isIt = (provision: Provision) => provision.key === key;
    for (let activation = this.activation; activation; activation = activation.parent) {
      const provision = activation.injected.find(isIt) ?? [...activation.provided].find(isIt);
      if (provision) return this.#view(provision);
    }
    const message = `Plugin "${this.fiber.name}" uses ctx.${name}. Add "${name}" to its inject list.`;
    throw new DshError('NOT_INJECTED', message);
  }

  static readonly #exposed = new Set<string>();

  #expose(name: string): void {
    if (Context.#exposed.has(name)) return;
    if (name in this) throw new DshError('RESERVED_NAME', `A service cannot be called "${name}".`);
    Context.#exposed.add(name);
    Object.defineProperty(Context.prototype, name, {
      get(this: Context) {
        return this.#held(name);
      },
    });
  }

  // Subtrees

  /** A context with its own realm for one service. Contexts that use the same label share the realm. */
  isolate(name: string, label?: string): Context {
    const realm = label === undefined ? `#${++privateRealms}` : `:${label}`;
    return this.derive({ realms: { ...this.#place.realms, [name]: realm } });
  }

  /** A context that overlays a service's config. The service reads it from its caller with `configFor`. */
  intercept(name: string, config: object): Context {
    const { overlays } = this.#place;
    return this.derive({ overlays: { ...overlays, [name]: { ...overlays[name], ...config } } });
  }

  configFor<Config extends object>(name: string, base: Config): Config {
    return { ...base, ...this.#place.overlays[name] };
  }

  /** A context whose plugins may provide only services that are isolated. */
  sealed(): Context {
    return this.derive({ isSealed: true });
  }

  /** A context whose plugins are given up on if loading, or one disposer, takes longer than this. */
  impatient(limitMs: number): Context {
    return this.derive({ limitMs });
  }

  /** A context that registers, listens and dispatches in another scope. */
  within(scope: Scope): Context {
    return this.derive({ scope });
  }

  // Events

  on<Name extends keyof Listeners>(name: Name, listener: Listeners[Name], { prepend = false } = {}): Dispose {
    const entry = { call: listener as Listener['call'], scope: this.scope, fiber: this.fiber };
    return this.effect(() => this.kernel.events.add(name, entry, prepend));
  }

  emit<Name extends keyof EmitEvents>(name: Name, ...args: ArgumentsOf<EmitEvents[Name]>): void {
    this.kernel.events.emit(this.scope, name, args);
  }

  parallel<Name extends keyof ParallelEvents>(
    name: Name,
    ...args: ArgumentsOf<ParallelEvents[Name]>
  ): Promise<void> {
    return this.kernel.events.parallel(this.scope, name, args);
  }

  serial<Name extends keyof SerialEvents>(name: Name, ...args: ArgumentsOf<SerialEvents[Name]>) {
    const answer = this.kernel.events.serial(this.scope, name, args);
    return answer as Promise<Exclude<Awaited<ResultOf<SerialEvents[Name]>>, false | null> | undefined>;
  }

  bail<Name extends keyof BailEvents>(name: Name, ...args: ArgumentsOf<BailEvents[Name]>) {
    const answer = this.kernel.events.bail(this.scope, name, args);
    return answer as Exclude<ResultOf<BailEvents[Name]>, false | null> | undefined;
  }

  waterfall<Name extends keyof WaterfallEvents>(
    name: Name,
    payload: ArgumentsOf<WaterfallEvents[Name]>[0],
    innermost: WaterfallEvents[Name],
  ) {
    const result = this.kernel.events.waterfall(this.scope, name, payload, innermost as Listener['call']);
    return result as ResultOf<WaterfallEvents[Name]>;
  }
}
