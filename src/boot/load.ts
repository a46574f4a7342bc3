// From rows to plugins that are ready to mount, in two steps, of which only the second runs a user's code.
import type { Host } from '../contracts/host.ts';
import { isPlugin, type Plugin } from '../kernel/index.ts';
import { isRecord } from '../util/json.ts';
import { suggest } from '../util/suggest.ts';
import { withinTime } from '../util/time-limit.ts';
import { builtinPlugins } from './builtins.generated.ts';
import type { Row } from './compose.ts';
import { expand } from './environment.ts';
import { isFileName } from './layer.ts';
import type { CompiledPlugin } from './plugin-file.ts';
import type { ProjectReview } from './review.ts';

/** A plugin's code, or why there is none, and the files that went into either. */
export type Compilation =
  (CompiledPlugin & { error?: undefined }) | { error: Error; inputs: Record<string, string> };

export interface ResolvedRow {
  row: Row;
  /** Differs between two rows exactly if they would run differently. */
  version: string;
  /** The files of its code. */
  files: string[];
  /** The hashes of its own, by path. */
  inputs: Record<string, string>;
  config: unknown;
  children: ResolvedRow[];
  /** Why it cannot be loaded, as far as that is known without running it. */
  error?: Error;
  load(limitMs?: number): Promise<Plugin>;
}

export interface Origin {
  host: Host;
  /** What was trusted of the project. */
  project?: ProjectReview;
}

export async function compile(file: string, home: string): Promise<Compilation> {
  const { compilePlugin } = await import('./plugin-file.ts');
  return compilePlugin(file, home).catch((error: unknown) => ({
    error: error as Error,
    inputs: (error as Partial<Compilation>).inputs ?? {},
  }));
}

function importBuiltin(name: string): unknown {
  const load = Object.hasOwn(builtinPlugins, name) ? builtinPlugins[name] : undefined;
  if (load) return load();
  const advice = name.startsWith('dsh:')
    ? suggest(name, Object.keys(builtinPlugins))
    : 'Name a file by its path, as in ./hello.ts, or install a package with "dsh plugin add".';
  throw new Error(`there is no plugin "${name}". ${advice}`);
}

function pluginOf(module: unknown): Plugin {
  const plugin = isRecord(module) && 'default' in module ? module.default : module;
  if (!isPlugin(plugin))
    throw new Error('its default export must be a function, a class, or an object with apply(ctx, config)');
  return plugin;
}

async function resolveRow(row: Row, origin: Origin): Promise<ResolvedRow> {
  const { host, project } = origin;
  const { name = '', inject, isolate, group } = row;
  const isFile = !group && isFileName(name);
  const code = isFile ? (project?.code.get(name) ?? (await compile(name, host.home))) : undefined;
  const children = row.children ? await resolveRows(row.children, origin) : [];
  let error = code?.error;
  const config = expand(row.config, (variable) => {
    const value = host.env(variable);
    if (value === undefined && !row.optionalEnv)
      error ??= new Error(`its config reads the variable ${variable}, which is not set`);
    return value ?? `\${env:${variable}}`;
  });
  const compiled = code?.error ? undefined : code;
  const importModule = async () =>
    compiled ? (await import('./plugin-file.ts')).runPlugin(name, host.home, compiled) : importBuiltin(name);
  let loading: Promise<Plugin> | undefined;
  const resolved: ResolvedRow = {
    row,
    config,
    children,
    error,
    files: code ? [name, ...Object.keys(code.inputs)] : children.flatMap(({ files }) => files),
    inputs: code?.inputs ?? {},
    get version() {
      const parts = [name, config, inject, isolate, row.trusted, code?.inputs, resolved.error?.message];
      return JSON.stringify([...parts, children.map((child) => [child.row.id, child.version])]);
    },
    load: (limitMs) =>
      (loading ??= withinTime(importModule(), compiled?.needsLoader ? limitMs : undefined, 'loading').then(
        pluginOf,
      )),
  };
  return resolved;
}

export const resolveRows = (rows: readonly Row[], origin: Origin): Promise<ResolvedRow[]> =>
  Promise.all(rows.filter((row) => !row.disabled).map((row) => resolveRow(row, origin)));
