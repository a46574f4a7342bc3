// The entries of a `plugins/` folder, as `dsh plugin` keeps them.
import { existsSync, lstatSync, mkdtempSync, readlinkSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findInstalled, type Installed } from '../boot/packages.ts';
import { placeOf } from '../boot/plan.ts';
import { ifExists, UsageError } from '../util/errors.ts';
import { displayPath } from '../util/paths.ts';
import { folderWith } from '../util/project.ts';
import { readText } from '../util/text.ts';
import { bootOptionsOf, refuse, type SharedOptions } from './options.ts';

export type PluginOptions = SharedOptions & { project?: boolean };

/** The one that holds `plugins/`: `$DSH_HOME`, or the workspace's `.dsh`. */
export function folderFor(options: PluginOptions): string {
  const { home, workspace } = placeOf(bootOptionsOf(options, 'tui'));
  return options.project ? join(folderWith('.dsh', workspace), '.dsh') : home;
}

/** In an installed folder, it says where that came from. */
export const SOURCE_FILE = '.dsh-source';

/** Gives the plugin that has the name, if it may be replaced. */
export function checkName(folder: string, name: string, mayReplace = false): Installed | undefined {
  if (!/^[\p{L}\d][\p{L}\d_.-]{0,63}$/u.test(name) || /^node_modules$|\.(?:d|test)$/.test(name))
    refuse(`"${name}" cannot name a plugin. Use letters, digits and "-".`);
  const rival = findInstalled(folder).find(({ id }) => id.toLowerCase() === name.toLowerCase());
  if (rival ? !mayReplace : existsSync(join(folder, 'plugins', name)))
    throw new UsageError(
      'DUPLICATE',
      `There is a plugin "${name}" already. Remove it, or choose another name.`,
    );
  return rival;
}

export function originOf({ path }: Installed): string | undefined {
  if (lstatSync(path).isSymbolicLink()) return `linked to ${displayPath(readlinkSync(path))}`;
  return ifExists(() => `from ${readText(join(path, SOURCE_FILE))}`);
}

/** One that cannot be fetched again may be the only copy of someone's work, and so is only put aside. */
export function discard(installed: Installed): string {
  const { path } = installed;
  if (originOf(installed)) {
    rmSync(path, { recursive: true });
    return '';
  }
  const kept = join(mkdtempSync(join(dirname(path), '.removed-')), basename(path));
  renameSync(path, kept);
  return ` The old copy is kept as ${displayPath(kept, process.cwd())}.`;
}
