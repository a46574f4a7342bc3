// `dsh plugin add`. Everything happens in a staging folder, and only a plugin that loads is moved into place.
import { mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { compose, flatten } from '../boot/compose.ts';
import { resolveRows } from '../boot/load.ts';
import { Mount } from '../boot/mount.ts';
import { manifestOf, packageIn, PLUGIN_FILE, type Installed } from '../boot/packages.ts';
import { plan, type Plan } from '../boot/plan.ts';
import { installedLayers } from '../boot/sources.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { namesIn } from '../util/files.ts';
import { printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { STOP_SIGNALS } from './lifetime.ts';
import { bootOptionsOf } from './options.ts';
import { fetchPlugin } from './plugin-fetch.ts';
import { checkName, discard, folderFor, SOURCE_FILE, type PluginOptions } from './plugin-folder.ts';

interface Options extends PluginOptions {
  name?: string;
  link?: boolean;
  force?: boolean;
  runScripts?: boolean;
}

function identify(path: string, chosen?: string): Installed {
  const isFile = statSync(path).isFile();
  if (isFile && PLUGIN_FILE.test(basename(path)))
    return { id: chosen ?? basename(path, extname(path)), path, file: path, isBundle: false };
  const name = !isFile && manifestOf(path)?.name;
  const found = !isFile && packageIn(path, chosen ?? basename(typeof name === 'string' ? name : path));
  if (found) return found;
  throw new Error(
    'A plugin is a JavaScript or TypeScript file, or a folder with a package.json or a bundle.yml.',
  );
}

/** Imports its code, but applies none of it: that may need config, which the user has yet to write. */
async function check(found: Installed, { layers, host }: Plan, staging: string) {
  const shipped = layers.filter(({ file, discovered }) => !file && !discovered);
  const rows = compose([...shipped, ...(await installedLayers(found))]);
  const own = flatten(rows).filter(({ discovered, group }) => discovered && !group);
  const mounts = await Mount.load(
    await resolveRows(own, { host: { ...host, home: staging, env: () => '' } }),
  );
  const troubles = mounts.flatMap((mount) => mount.troubles);
  if (troubles.length > 0)
    throw new Error(troubles.map(({ row, problem }) => `"${row.id}" ${problem}`).join('\n'));
}

export async function add([source = '']: string[], options: Options): Promise<void> {
  const planned = await plan(bootOptionsOf(options, 'tui'));
  const folder = folderFor(options);
  const plugins = join(folder, 'plugins');
  const created = mkdirSync(plugins, { recursive: true, mode: 0o700 });
  const staging = mkdtempSync(join(plugins, '.adding-'));
  const stopping = new AbortController();
  for (const name of STOP_SIGNALS) process.once(name, () => stopping.abort());
  let added: string;
  try {
    const { signal } = stopping;
    const found = identify(
      await fetchPlugin({ ...options, source, staging, signal, host: planned.host }),
      options.name,
    );
    const rival = checkName(folder, found.id, options.force);
    await check(found, planned, staging);
    signal.throwIfAborted();
    const isFile = found.file === found.path;
    // A URL may hold a password.
    if (!isFile && !options.link)
      writeFileSync(join(found.path, SOURCE_FILE), source.replace(/(?<=\/\/)[^/@]*:[^/@]*@/, ''));
    const path = join(plugins, found.id + (isFile ? extname(found.path) : ''));
    const note = rival ? discard(rival) : '';
    renameSync(found.path, path);
    added = `Added ${found.id} as ${displayPath(path, process.cwd())}.${note}`;
  } catch (error) {
    throw new UsageError('NOT_ADDED', `Nothing was installed. ${messageOf(error)}`, { cause: error });
  } finally {
    rmSync(staging, { recursive: true, force: true, maxRetries: 3 });
    if (created && namesIn(plugins).length === 0) rmdirSync(plugins);
  }
  await printOutput(added);
}
