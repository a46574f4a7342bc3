// Loads each row's plugin and mounts it, then names every row that is not running.
import type { Host } from '../contracts/host.ts';
import { audit, isPlugin, type Context, type Fiber, type Plugin } from '../kernel/index.ts';
import { messageOf } from '../util/errors.ts';
import { isRecord } from '../util/json.ts';
import { suggest } from '../util/suggest.ts';
import { builtinPlugins } from './builtins.generated.ts';
import type { Row } from './compose.ts';
import { expand } from './environment.ts';
import { isFileName } from './layer.ts';

export interface Trouble {
  row: Row;
  problem: string;
  /** It only waits for a service, which is usually the consequence of another trouble. */
  waiting?: boolean;
  error?: unknown;
}

async function importByName(name: string, host: Host): Promise<unknown> {
  if (isFileName(name)) return (await import('./plugin-file.ts')).importPlugin(name, host.home);
  const load = Object.hasOwn(builtinPlugins, name) ? builtinPlugins[name] : undefined;
  if (load) return load();
  const advice = name.startsWith('dsh:')
    ? suggest(name, Object.keys(builtinPlugins))
    : 'Name a file by its path, as in ./hello.ts.';
  throw new Error(`there is no plugin "${name}". ${advice}`);
}

async function loadPlugin(name: string, host: Host): Promise<Plugin> {
  const module = await importByName(name, host);
  const plugin = isRecord(module) && 'default' in module ? module.default : module;
  if (!isPlugin(plugin))
    throw new Error('its default export must be a function, a class, or an object with apply(ctx, config)');
  return plugin;
}

/** Resolves when the tree is at rest. */
export async function mount(root: Context, rows: readonly Row[], host: Host): Promise<Trouble[]> {
  const troubles: Trouble[] = [];
  const mounted = new Map<Fiber, Row>();
  const variable = (name: string) => {
    const value = host.env(name);
    if (value === undefined) throw new Error(`its config reads the variable ${name}, which is not set`);
    return value;
  };

  /** Gives the function that mounts the row. All are loaded first, so that they mount in a fixed order. */
  async function prepare(row: Row): Promise<(parent: Context) => void> {
    try {
      const plugin = row.group
        ? await prepareAll(row.children ?? [])
        : await loadPlugin(row.name ?? '', host);
      const config = expand(row.config, variable);
      return (parent) => {
        const realms = Object.entries(row.isolate ?? {});
        const ctx = realms.reduce(
          (outer, [name, label]) => outer.isolate(name, label === true ? undefined : label),
          parent,
        );
        mounted.set(ctx.plugin(plugin, config, { name: row.id, inject: row.inject }), row);
      };
    } catch (error) {
      troubles.push({ row, problem: `cannot be loaded: ${messageOf(error)}`, error });
      return () => undefined;
    }
  }

  async function prepareAll(list: readonly Row[]): Promise<(parent: Context) => void> {
    const mounts = await Promise.all(list.filter((row) => !row.disabled).map(prepare));
    return (parent) => mounts.forEach((mountRow) => mountRow(parent));
  }

  (await prepareAll(rows))(root);
  await root.kernel.settled();
  for (const [own, row] of mounted) {
    for (const { fiber, problem } of audit([own])) {
      troubles.push({ row, problem, waiting: fiber.state === 'pending', error: fiber.error });
    }
  }
  return troubles;
}
