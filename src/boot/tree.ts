// The rows of a run as they are mounted now, and the two services through which plugins see them.
import type { Host } from '../contracts/host.ts';
import type { Loader, RowState } from '../contracts/loader.ts';
import { Kernel, type Context } from '../kernel/index.ts';
import { countAsWarned } from '../shared/notices.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { displayPath } from '../util/paths.ts';
import type { BootOptions } from './boot.ts';
import { flatten } from './compose.ts';
import { resolveRows, type ResolvedRow } from './load.ts';
import { auditError, Mount, type Trouble } from './mount.ts';
import { filesBehind, notAccepted, refusedAmong, unaccepted } from './own-files.ts';
import type { Plan } from './plan.ts';
import type { Reloader } from './reload/index.ts';
import { fileLayers } from './sources.ts';
import type { TrustItem } from './trust.ts';

const withChildren = (mount: Mount): Mount[] => [mount, ...mount.children.flatMap(withChildren)];

export class Tree {
  readonly root: Context;
  readonly options: BootOptions;
  plan: Plan;
  mounts: Mount[] = [];
  /** The user's own files that were held back at the start. */
  held: TrustItem[] = [];
  #reloader?: Promise<Reloader>;
  readonly #blamed = new Set<string>();

  private constructor(root: Context, options: BootOptions, plan: Plan) {
    this.root = root;
    this.options = options;
    this.plan = plan;
  }

  /** With boot's own services, and no row yet. */
  static async plant(options: BootOptions, plan: Plan): Promise<Tree> {
    const tree = new Tree(await Kernel.start(), options, plan);
    const host = tree.#host();
    countAsWarned(host, plan.notices);
    tree.root.provide('host', host);
    tree.root.provide('loader', tree.#loader());
    return tree;
  }

  get troubles(): Trouble[] {
    return this.mounts.flatMap((mount) => mount.troubles);
  }

  /** Mounts the rows, and then what the caller of `boot` has beside them. The tree ends if it cannot run. */
  async start(isFatal: (trouble: Trouble) => boolean, rows?: readonly ResolvedRow[]): Promise<void> {
    try {
      this.mounts = await Mount.load(rows ?? (await this.#acceptedRows()));
      for (const mount of this.mounts) mount.mount(this.root);
      await this.root.kernel.settled();
      const fatal = this.troubles.filter(isFatal);
      if (fatal.length > 0) throw auditError(fatal);
      await this.options.furnish?.(this.root);
    } catch (error) {
      await this.root.fiber.dispose();
      throw error;
    }
  }

  /** A row with a file that is held back cannot be loaded. Without a config file, nothing may start. */
  async #acceptedRows(): Promise<ResolvedRow[]> {
    const { plan } = this;
    const rows = await resolveRows(plan.rows, plan);
    this.held = await refusedAmong(plan.host, filesBehind(plan.layers, rows, plan), this.options.askTrust);
    if (this.held.length === 0) return rows;
    const config = unaccepted(plan.host, filesBehind(plan.layers, [], plan));
    if (config.length > 0)
      throw new UsageError('NOT_TRUSTED', `dsh cannot start: ${notAccepted(config).message}`);
    for (const row of rows) {
      const own = unaccepted(plan.host, filesBehind([], [row], plan));
      if (own.length > 0) row.error = notAccepted(own);
    }
    return rows;
  }

  /** Plugins keep the host that they were given, so the first one's set of secrets stays the only one. */
  adopt(plan: Plan): void {
    const { secretVariables } = this.plan.host;
    for (const name of plan.host.secretVariables) secretVariables.add(name);
    this.plan = { ...plan, host: { ...plan.host, secretVariables } };
  }

  /**
   * Reports an error against the user's plugin whose code threw it, once, and gives whether there is one. If the
   * error `wasCaught`, a plugin that only awaited it is not to blame.
   */
  blame(error: unknown, wasCaught = false): boolean {
    const stack = error instanceof Error ? (error.stack ?? '') : '';
    const frames = stack.split('\n').filter((line) => !(wasCaught && line.includes('at async ')));
    const address = /dsh-plugin:([^\s:]+)/.exec(frames.join('\n'))?.[1];
    if (address === undefined) return false;
    if (this.#blamed.has(stack)) return true;
    this.#blamed.add(stack);
    const file = decodeURIComponent(address);
    const fiber = this.#states().find(({ name }) => name === file)?.fiber;
    // A preset's plugin has no row here, and nor has one that left a timer behind.
    if (fiber) fiber.report(error);
    else this.root.fiber.report(new Error(`${displayPath(file)}: ${messageOf(error)}`, { cause: error }));
    return true;
  }

  #host(): Host {
    const current = () => this.plan.host;
    return {
      ...current(),
      get configSources() {
        return current().configSources;
      },
      env: (name) => current().env(name),
      definitions: (name) => current().definitions(name),
      trusted: (path) => current().trusted(path),
      trustedFrom: (path) => current().trustedFrom(path),
      unreadable: (path) => current().unreadable(path),
    };
  }

  #loader(): Loader {
    const reloader = () =>
      (this.#reloader ??= import('./reload/index.ts').then((each) => new each.Reloader(this)));
    return {
      read: async (file) => (await fileLayers(file))[0]?.data ?? {},
      rowsIn: async (file) => (await import('./row-lists.ts')).rowsIn(file, this),
      rows: async (list, source) => (await import('./row-lists.ts')).rowsOf(list, source, this),
      vet: async (title, files, signal) => (await import('./ask.ts')).vetProgram(this, title, files, signal),
      beside: async (folder, options) => (await import('./beside.ts')).mountBeside(this, folder, options),
      list: () => this.#states(),
      sources: async () => (await reloader()).sources(),
      reload: async (options) => (await reloader()).reload(options),
    };
  }

  #states(): RowState[] {
    const mounts = new Map(this.mounts.flatMap(withChildren).map((mount) => [mount.resolved.row.id, mount]));
    return flatten(this.plan.rows).map(({ id, name }) => {
      const { fiber, troubles = [] } = mounts.get(id) ?? {};
      return { id, name, fiber, problem: troubles.find(({ row }) => row.id === id)?.problem };
    });
  }
}
