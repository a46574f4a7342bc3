// Compiles a user's plugin file, with all that it imports, into one cached module. Compiling runs none of it.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildFailure, Plugin as BuildPlugin } from 'esbuild';
import * as api from '../index.ts';
import { writePrivateFile } from '../util/atomic-write.ts';
import { ifExists } from '../util/errors.ts';
import { sha256 } from '../util/hash.ts';
import { importUrl } from '../util/import-url.ts';
import { tryParseJson } from '../util/json.ts';
import { displayPath } from '../util/paths.ts';
import { version } from './builtins.generated.ts';

export interface CompiledPlugin {
  module: string;
  /** The hash of every file that went into it, by path. */
  inputs: Record<string, string>;
}

const API_KEY = 'dsh.api';

/** `import … from 'dsh'` gives the API of the dsh that is running, with nothing to install. */
const runningApi: BuildPlugin = {
  name: 'dsh-api',
  setup(build) {
    build.onResolve({ filter: /^dsh$/ }, () => ({ path: 'api', namespace: 'dsh' }));
    build.onLoad({ filter: /./, namespace: 'dsh' }, () => ({
      contents: `module.exports = globalThis[Symbol.for('${API_KEY}')]`,
    }));
  },
};

const hashOf = (path: string) => ifExists(() => sha256(readFileSync(path))) ?? '';

/** esbuild starts its helper process with `process.env`, which holds keys, and has no option for that. */
function withoutVariables<T>(start: () => T): T {
  const { env } = process;
  process.env = {};
  try {
    return start();
  } finally {
    process.env = env;
  }
}

async function bundle(file: string) {
  const { build } = await import('esbuild');
  const url = JSON.stringify(pathToFileURL(file).href);
  const [filename, folder] = [JSON.stringify(file), JSON.stringify(dirname(file))];
  try {
    return await withoutVariables(() =>
      build({
        entryPoints: [file],
        absWorkingDir: dirname(file),
        bundle: true,
        platform: 'node',
        format: 'esm',
        target: `node${process.versions.node}`,
        define: {
          'import.meta.url': url,
          'import.meta.filename': filename,
          __filename: filename,
          'import.meta.dirname': folder,
          __dirname: folder,
        },
        banner: { js: `const require = process.getBuiltinModule('node:module').createRequire(${url});` },
        plugins: [runningApi],
        metafile: true,
        write: false,
        logLevel: 'silent',
      }),
    );
  } catch (error) {
    const first = (error as Partial<BuildFailure>).errors?.[0];
    if (!first?.location) throw error;
    throw new Error(
      `${displayPath(resolve(dirname(file), first.location.file))}:${first.location.line}: ${first.text}`,
    );
  }
}

export async function compilePlugin(file: string, home: string): Promise<CompiledPlugin> {
  if (!existsSync(file)) throw new Error(`there is no file ${displayPath(file)}`);
  const stem = join(home, 'cache', 'plugins', sha256(`${version} ${process.version} ${file}`).slice(0, 24));
  const cached = tryParseJson(ifExists(() => readFileSync(`${stem}.json`, 'utf8')) ?? '') as
    CompiledPlugin | undefined;
  if (
    cached &&
    existsSync(cached.module) &&
    Object.entries(cached.inputs).every(([path, hash]) => hashOf(path) === hash)
  ) {
    return cached;
  }
  const { outputFiles, metafile } = await bundle(file);
  const paths = Object.keys(metafile.inputs)
    .filter((path) => !path.startsWith('dsh:'))
    .map((path) => resolve(dirname(file), path));
  const compiled = {
    module: `${stem}.mjs`,
    inputs: Object.fromEntries(paths.map((path) => [path, hashOf(path)])),
  };
  writePrivateFile(compiled.module, outputFiles[0]?.contents ?? '');
  writePrivateFile(`${stem}.json`, JSON.stringify(compiled));
  return compiled;
}

export async function importPlugin(file: string, home: string): Promise<unknown> {
  const { module, inputs } = await compilePlugin(file, home);
  Object.assign(globalThis, { [Symbol.for(API_KEY)]: api });
  // Node keeps a module for ever, so changed content needs an address of its own.
  return importUrl(`${pathToFileURL(module).href}?${sha256(JSON.stringify(inputs))}`);
}
