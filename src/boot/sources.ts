// Finds the layers of a run: the profile's bundles, and the files of one `.dsh` folder.
import { dirname, join, parse } from 'node:path';
import { findConfigFile } from '../util/config-location.ts';
import { UsageError } from '../util/errors.ts';
import { namesIn } from '../util/files.ts';
import { displayPath } from '../util/paths.ts';
import { suggest } from '../util/suggest.ts';
import { presets } from './builtins.generated.ts';
import { inlineLayer, type Layer } from './layer.ts';
import { findInstalled, type Installed } from './packages.ts';

/** Where a short setting goes. Without `combine`, the last layer's value wins. */
export interface SettingRoute {
  row: string;
  key: string;
  combine?: 'append' | 'merge';
  /** Says where its value has relative paths: in itself, in rules, or in the `cwd` of named programs. */
  holds?: 'paths' | 'rules' | 'programs';
}

interface Bundle {
  settings?: Record<string, SettingRoute>;
  /** By path in the workspace. `kind` is what the user is told that it holds, and `row` reloads when it changes. */
  trust?: Record<string, { key: string; kind: string; row?: string }>;
  plugins?: unknown;
}

const bundles = presets.bundles as Record<string, Bundle>;
const profiles = presets.profiles as Record<string, { extends?: string; bundles: string[] }>;

/** Those of every bundle, since one config file serves all profiles. */
export const settingRoutes = new Map(
  Object.values(bundles).flatMap(({ settings = {} }) => Object.entries(settings)),
);
export const sharedFiles = Object.values(bundles).flatMap(({ trust = {} }) => Object.entries(trust));
export const shippedRowIds = new Set(
  Object.values(bundles).flatMap(({ plugins }) => (plugins as { id: string }[]).map(({ id }) => id)),
);

export async function fileLayers(file: string | undefined): Promise<Layer[]> {
  const layer =
    file === undefined ? undefined : await (await import('./config-file.ts')).readConfigFile(file);
  return layer ? [layer] : [];
}

export async function installedLayers({ id, file, isBundle }: Installed): Promise<Layer[]> {
  const layers = isBundle
    ? await fileLayers(file)
    : [inlineLayer(displayPath(file), { plugins: [{ id, name: file }] }, dirname(file))];
  return layers.map((layer) => ({ ...layer, discovered: true }));
}

/** The rows of what is in the folder's `plugins/`, then its config file, which may patch them. */
export async function folderLayers(folder: string): Promise<Layer[]> {
  const discovered = await Promise.all(findInstalled(folder).map(installedLayers));
  return [...discovered.flat(), ...(await fileLayers(findConfigFile(folder)))];
}

function bundleNames(profile: string | undefined): string[] {
  const definition = profile === undefined ? undefined : profiles[profile];
  return definition ? [...bundleNames(definition.extends), ...definition.bundles] : [];
}

/** A profile of the user's own builds on the shipped one that the command would have used. */
export async function profileLayers(home: string, shipped: string, chosen = shipped): Promise<Layer[]> {
  const folder = join(home, 'profiles');
  const file = findConfigFile(folder, chosen);
  const isShipped = Object.hasOwn(profiles, chosen);
  if (!file && !isShipped) {
    const known = [
      ...Object.keys(profiles),
      ...namesIn(folder)
        .sort()
        .map((name) => parse(name).name),
    ];
    throw new UsageError(
      'NO_PROFILE',
      `There is no profile "${chosen}" in ${displayPath(folder)}. ${suggest(chosen, known)}`,
    );
  }
  const layerOf = (name: string) => inlineLayer(`bundle ${name}`, { plugins: bundles[name]?.plugins }, home);
  return [...bundleNames(isShipped ? chosen : shipped).map(layerOf), ...(await fileLayers(file))];
}
