// `dsh plugin`
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { findInstalled, manifestOf } from '../boot/packages.ts';
import { placeOf, plan } from '../boot/plan.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { printError, printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { folderWith, settingsFolders } from '../util/project.ts';
import { suggest } from '../util/suggest.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';
import { addPlugin, type AddOptions } from './plugin-add.ts';
import { checkName, discard, originOf } from './plugin-folder.ts';

type Options = SharedOptions & AddOptions & { project?: boolean };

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

function create(name: string, folder: string, { project }: Options): string {
  checkName(folder, name);
  const [file, config] = [join(folder, 'plugins', `${name}.ts`), join(folder, 'plugins', 'tsconfig.json')];
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, template(name, name.replace(/[^\w-]/g, '_')), { flag: 'wx' });
  // It holds a path of this machine, which has no place in a project.
  if (!project && !existsSync(config)) writeFileSync(config, editorConfig());
  return `Wrote ${displayPath(file, process.cwd())}. A running session loads it whenever you save it.`;
}

function list(folders: string[]): string {
  const installed = [...new Set(folders)].flatMap(findInstalled);
  const width = Math.max(...installed.map(({ id }) => id.length));
  const lines = installed.map((each) => {
    const version = manifestOf(each.path)?.version;
    const place = displayPath(each.path, process.cwd());
    const details = [place, typeof version === 'string' && version, originOf(each)].filter(Boolean);
    return `${each.id.padEnd(width)}  ${each.isBundle ? 'bundle' : 'plugin'}  ${details.join(' · ')}`;
  });
  return lines.join('\n') || 'No plugin is installed. Write one with "dsh plugin new NAME".';
}

function remove(name: string, folder: string): string {
  const installed = findInstalled(folder);
  const found = installed.find(({ id }) => id === name);
  if (!found) {
    const advice =
      installed.length > 0
        ? suggest(
            name,
            installed.map(({ id }) => id),
          )
        : 'See "dsh plugin list".';
    throw new UsageError(
      'NO_PLUGIN',
      `There is no plugin "${name}" in ${displayPath(join(folder, 'plugins'))}. ${advice}`,
    );
  }
  return `Removed ${name}.${discard(found)}`;
}

export async function plugin(
  action: 'add' | 'remove' | 'list' | 'create',
  word: string,
  options: Options,
): Promise<number> {
  const boot = bootOptionsOf(options, 'tui');
  const { home, workspace } = placeOf(boot);
  const folder = options.project ? join(folderWith('.dsh', workspace), '.dsh') : home;
  const actions = {
    add: () => addPlugin(word, folder, options, boot),
    remove: () => remove(word, folder),
    list: () => list([home, ...settingsFolders(workspace).map((each) => join(each, '.dsh'))]),
    create: () => create(word, folder, options),
  };
  await printOutput(await actions[action]());
  if (action === 'remove')
    await plan(boot).catch((error: unknown) =>
      printError(`warning: dsh will not start until this is mended: ${messageOf(error)}`),
    );
  return 0;
}
