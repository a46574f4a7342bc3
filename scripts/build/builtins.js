// Compiles presets/ and the list of built-in plugins into a module, so that start-up parses no YAML. V8 reads
// them sooner as JSON than as code.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'yaml';

const mapFolder = (folder, entry) => Object.fromEntries(readdirSync(folder).sort().map(entry));

const readPresets = (folder) =>
  mapFolder(folder, (file) => [
    basename(file, '.yml'),
    parse(readFileSync(join(folder, file), 'utf8')) ?? {},
  ]);

/** Every `src/plugins/<area>/<name>/index.ts` is the plugin `dsh:<area>/<name>`. */
const pluginFolders = () =>
  readdirSync('src/plugins')
    .flatMap((area) => readdirSync(join('src/plugins', area)).map((name) => `${area}/${name}`))
    .filter((folder) => existsSync(join('src/plugins', folder, 'index.ts')))
    .sort();

/** Gives the source files that each way of starting dsh loads at once. */
export function generateBuiltins() {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const presets = mapFolder('presets', (kind) => [kind, readPresets(join('presets', kind))]);
  const rowsOf = (profile) =>
    presets.profiles[profile].bundles.flatMap((bundle) => presets.bundles[bundle].plugins ?? []);
  const baseRows = rowsOf('base');
  const imports = [];
  // What every run mounts goes in the main chunk. The rest is loaded when a row names it.
  const loaders = pluginFolders().map((folder, index) => {
    const path = `'../plugins/${folder}/index.ts'`;
    if (!baseRows.some((row) => row.name === `dsh:${folder}`))
      return `  'dsh:${folder}': () => import(${path}),`;
    imports.push(`import plugin${index} from ${path};`);
    return `  'dsh:${folder}': () => ({ default: plugin${index} }),`;
  });
  const source = `// Written by scripts/build/builtins.js.
${imports.join('\n')}

export const version: string = ${JSON.stringify(version)};
export const presets: Record<string, Record<string, unknown>> = JSON.parse(${JSON.stringify(JSON.stringify(presets))});
export const builtinPlugins: Record<string, () => unknown> = {
${loaders.join('\n')}
};
`;
  writeFileSync('src/boot/builtins.generated.ts', source);
  const sourcesOf = (profile) =>
    rowsOf(profile).map(({ name = '' }) => `src/plugins/${name.slice(4)}/index.ts`);
  return { main: ['src/cli/main.ts', ...sourcesOf('headless')], terminal: sourcesOf('tui') };
}
