import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isRecord } from '../util/json.ts';
import type { Context } from './context.ts';
import type { Services } from './declarations.ts';

export interface PluginTraits<Config> {
  name?: string;
  /** The services without which it does not load. Optional ones come from `ctx.get`. */
  inject?: readonly (keyof Services | (string & {}))[];
  /** Validates the row's `config` and fills in defaults. A row with none is checked as `{}`. */
  Config?: StandardSchemaV1<unknown, Config>;
}

export interface ObjectPlugin<Config = unknown> extends PluginTraits<Config> {
  /** May return or yield disposers, like any effect. */
  apply(ctx: Context, config: Config): unknown;
}

export type Plugin<Config = unknown> =
  | ObjectPlugin<Config>
  | (PluginTraits<Config> & ((ctx: Context, config: Config) => unknown))
  | (PluginTraits<Config> & (new (ctx: Context, config: Config) => unknown));

/** Only infers the type of `config` from `Config`. */
export const definePlugin = <Config = unknown>(plugin: ObjectPlugin<Config>): ObjectPlugin<Config> => plugin;

export const isPlugin = (value: unknown): value is Plugin =>
  typeof value === 'function' || (isRecord(value) && typeof value.apply === 'function');

export function applyPlugin(plugin: Plugin, ctx: Context, config: unknown): unknown {
  if (typeof plugin !== 'function') return plugin.apply(ctx, config);
  // Of all functions, only a class has a read-only prototype.
  const isClass = Object.getOwnPropertyDescriptor(plugin, 'prototype')?.writable === false;
  return isClass
    ? void Reflect.construct(plugin, [ctx, config])
    : Reflect.apply(plugin, undefined, [ctx, config]);
}
