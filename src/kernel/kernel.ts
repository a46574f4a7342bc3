// What all contexts of one tree share.
import { Context } from './context.ts';
import { EventBus } from './events.ts';
import { Fiber } from './fiber.ts';
import { Scope } from './scope.ts';
import { ServiceTable } from './services.ts';

export class Kernel {
  readonly services = new ServiceTable();
  readonly events = new EventBus();
  readonly root: Fiber;
  /** @internal One for each fiber that is on its way to another state. */
  readonly transitions = new Set<Promise<void>>();

  /** Starts an empty tree and gives its root context. `ctx.fiber.dispose()` ends it. */
  static async start(): Promise<Context> {
    const ctx = await new Promise<Context>((resolve) => new Kernel(resolve));
    await ctx.fiber;
    return ctx;
  }

  private constructor(onContext: (ctx: Context) => void) {
    const mountPoint = new Context({ kernel: this, scope: new Scope('global'), realms: {}, overlays: {} });
    this.root = new Fiber(mountPoint, onContext, undefined, { name: 'root' });
    this.root.refresh();
  }

  /** Resolves when no fiber is loading or unloading. */
  async settled(): Promise<void> {
    while (this.transitions.size > 0) await Promise.all(this.transitions);
  }
}
