// A config above the workspace must mean what it does in its own folder, so its relative paths are led there.
import { isAbsolute, sep } from 'node:path';
import { isRecord } from '../util/json.ts';
import { startsAtHome } from '../util/real-path.ts';
import type { Layer } from './layer.ts';
import { settingRoutes, type SettingRoute } from './sources.ts';

const PATH_RULE = /^(\s*(?:read|write|socket)\s*\(\s*)(\S.*)\)\s*$/is;

const mapValues = (record: Record<string, unknown>, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/** `route` leads from the workspace to the folder. A value of the wrong shape stays, for its plugin to refuse. */
export function rebased(layers: readonly Layer[], route: string): Layer[] {
  const led = (path: string) =>
    isAbsolute(path) || startsAtHome(path) || path.startsWith('${') ? path : route + sep + path;

  function program(written: unknown): unknown {
    if (!isRecord(written)) return written;
    const cwd = written.cwd ?? (written.command && '.');
    return typeof cwd === 'string' ? { ...written, cwd: led(cwd) } : written;
  }

  function setting(value: unknown, holds: SettingRoute['holds']): unknown {
    if (holds === 'programs' && isRecord(value)) return mapValues(value, program);
    if (Array.isArray(value)) return value.map((item) => setting(item, holds));
    if (typeof value !== 'string') return value;
    if (holds === 'paths') return led(value);
    if (holds !== 'rules') return value;
    return value.replace(PATH_RULE, (_, start: string, path: string) => `${start}${led(path)})`);
  }

  function row(patch: unknown): unknown {
    if (!isRecord(patch) || !isRecord(patch.config)) return patch;
    const routes = [...settingRoutes.values()].filter((each) => each.row === patch.id);
    const holdsOf = (key: string) => routes.find((each) => each.key === key)?.holds;
    return { ...patch, config: mapValues(patch.config, (value, key) => setting(value, holdsOf(key))) };
  }

  const entry = (value: unknown, name: string) =>
    name === 'plugins' && Array.isArray(value)
      ? value.map(row)
      : setting(value, settingRoutes.get(name)?.holds);
  return layers.map((layer) => ({ ...layer, data: mapValues(layer.data, entry) }));
}
