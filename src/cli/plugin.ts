// `dsh plugin new`, `list` and `remove`
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { findInstalled, manifestOf } from '../boot/packages.ts';
import { placeOf, plan } from '../boot/plan.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { printError, printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { settingsFolders } from '../util/project.ts';
import { suggest } from '../util/suggest.ts';
import { dotted } from '../view/figures.ts';
import { inColumns } from './columns.ts';
import { bootOptionsOf } from './options.ts';
import { checkName, discard, folderFor, originOf, type PluginOptions } from './plugin-folder.ts';

const template = (name: string, tool: string) => `import { definePlugin } from 'dsh';

export default definePlugin({
  name: '${name}',
  inject: ['tools'],
  apply(ctx) {
    ctx.tools.register({
      name: '${tool}',
      description: 'Greets someone.',
      parameters: { type: 'object', properties: { who: { type: 'string' } }, required: ['who'] },
      execute: ({ who }: { who: string }) => \`Hello, \${who}\`,
    });
  },
});
`;

/** Lets an editor find the types of `dsh`, which is not installed beside the plugin. */
function editorConfig(): string {
  const types = join(dirname(createRequire(import.meta.url).resolve('dsh')), 'types', 'index.d.ts');
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: 'es2023',
    module: 'preserve',
    allowImportingTsExtensions: true,
    paths: { dsh: [types] },
  };
  return `${JSON.stringify({ compilerOptions }, undefined, 2)}\n`;
}

export function create([name = '']: string[], options: PluginOptions): Promise<void> {
  const folder = folderFor(options);
  checkName(folder, name);
  const [file, config] = [join(folder, 'plugins', `${name}.ts`), join(folder, 'plugins', 'tsconfig.json')];
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, template(name, name.replace(/[^\w-]/g, '_')), { flag: 'wx' });
  // It holds a path of this machine, which has no place in a project.
  if (!options.project && !existsSync(config)) writeFileSync(config, editorConfig());
  return printOutput(
    `Wrote ${displayPath(file, process.cwd())}. A running session loads it whenever you save it.`,
  );
}

export function list(_: string[], options: PluginOptions): Promise<void> {
  const { home, workspace } = placeOf(bootOptionsOf(options, 'tui'));
  const folders = new Set([home, ...settingsFolders(workspace).map((each) => join(each, '.dsh'))]);
  const rows = [...folders].flatMap(findInstalled).map((each) => {
    const version = manifestOf(each.path)?.version;
    const place = displayPath(each.path, process.cwd());
    const details = dotted(place, typeof version === 'string' && version, originOf(each));
    return [each.id, each.isBundle ? 'bundle' : 'plugin', details];
  });
  const advice = 'No plugin is installed. Write one with "dsh plugin new NAME".';
  return printOutput(inColumns(rows).join('\n') || advice);
}

export async function remove([name = '']: string[], options: PluginOptions): Promise<void> {
  const folder = folderFor(options);
  const installed = findInstalled(folder);
  const found = installed.find(({ id }) => id === name);
  if (!found) {
    const names = installed.map(({ id }) => id);
    const advice = names.length > 0 ? suggest(name, names) : 'See "dsh plugin list".';
    const place = displayPath(join(folder, 'plugins'));
    throw new UsageError('NO_PLUGIN', `There is no plugin "${name}" in ${place}. ${advice}`);
  }
  await printOutput(`Removed ${name}.${discard(found)}`);
  await plan(bootOptionsOf(options, 'tui')).catch((error: unknown) =>
    printError(`warning: dsh will not start until this is mended: ${messageOf(error)}`),
  );
}
