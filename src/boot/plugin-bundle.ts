// The work of esbuild, for a plugin that is not in the cache.
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, stop, type BuildFailure, type Plugin as BuildPlugin } from 'esbuild';
import * as api from '../index.ts';
import { decodeText } from '../util/encoding.ts';
import { readBytes } from '../util/files.ts';
import { sha256 } from '../util/hash.ts';
import { displayPath } from '../util/paths.ts';
import { API_KEY, type CompiledPlugin } from './plugin-file.ts';

/** These only serve types, so a plugin that imports no more starts without loading the API. */
const IDENTITIES = ['definePlugin', 'defineTool'];
const API_MODULE = [
  `const member = (name) => globalThis[Symbol.for('${API_KEY}')][name];`,
  ...Object.keys(api).map(
    (name) =>
      `export const ${name} = ${IDENTITIES.includes(name) ? '(value) => value' : `/* @__PURE__ */ member('${name}')`};`,
  ),
].join('\n');

/** `import … from 'dsh'` gives the API of the dsh that is running, with nothing to install. */
const runningApi: BuildPlugin = {
  name: 'dsh-api',
  setup(bundler) {
    bundler.onResolve({ filter: /^dsh$/ }, () => ({ path: 'api', namespace: 'dsh' }));
    bundler.onLoad({ filter: /./, namespace: 'dsh' }, () => ({ contents: API_MODULE }));
  },
};

/** The hashes are of the very bytes that are compiled, even if a file is saved meanwhile. */
const hashingInto = (inputs: Map<string, string>): BuildPlugin => ({
  name: 'hash-inputs',
  setup(bundler) {
    bundler.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => {
      const contents = readBytes(path);
      inputs.set(path, sha256(contents));
      return { contents: decodeText(contents), loader: 'default' };
    });
  },
});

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

const addressOf = (file: string) => encodeURIComponent(file).replaceAll('%2F', '/').replaceAll("'", '%27');

async function bundle(file: string, format: 'cjs' | 'esm', inputs: Map<string, string>) {
  const url = JSON.stringify(pathToFileURL(file).href);
  const [filename, folder] = [JSON.stringify(file), JSON.stringify(dirname(file))];
  const require = `const require = process.getBuiltinModule('node:module').createRequire(${url});`;
  const { outputFiles } = await withoutVariables(() =>
    build({
      entryPoints: [file],
      absWorkingDir: dirname(file),
      bundle: true,
      platform: 'node',
      format,
      target: `node${process.versions.node}`,
      define: {
        'import.meta.url': url,
        'import.meta.filename': filename,
        __filename: filename,
        'import.meta.dirname': folder,
        __dirname: folder,
      },
      banner: { js: format === 'esm' ? require : '"use strict";' },
      plugins: [runningApi, hashingInto(inputs)],
      write: false,
      logLevel: 'silent',
    }),
  );
  // Stack traces then tell whose code threw.
  const code = `${outputFiles[0]?.text ?? ''}\n//# sourceURL=dsh-plugin:${addressOf(file)}`;
  return { code, usesApi: code.includes(API_KEY) };
}

/** esbuild's helper process wakes this one every second, so it is ended once it has been idle for a while. */
const IDLE_MS = 2000;
let idleTimer: NodeJS.Timeout | undefined;
let builds = 0;

/** What it throws has `inputs` too, so that mending any of those files can be noticed. */
export async function bundlePlugin(file: string): Promise<CompiledPlugin> {
  const read = new Map<string, string>();
  const inputs = () => Object.fromEntries([...read].sort(([a], [b]) => (a < b ? -1 : 1)));
  clearTimeout(idleTimer);
  builds++;
  try {
    // A top-level `await` fails here. Any other error comes again below.
    const script = await bundle(file, 'cjs', read).catch(() => undefined);
    const needsLoader = !script || /\bimport\s*\(/.test(script.code);
    const output = needsLoader ? await bundle(file, 'esm', read) : script;
    return { ...output, needsLoader, inputs: inputs() };
  } catch (error) {
    const first = (error as Partial<BuildFailure>).errors?.[0];
    if (!first?.location) throw error;
    const where = `${displayPath(resolve(dirname(file), first.location.file))}:${first.location.line}`;
    // esbuild locates what a file's reader threw in dsh's own code.
    const message = first.detail ? first.text : `${where}: ${first.text}`;
    throw Object.assign(new Error(message), { inputs: inputs() });
  } finally {
    if (--builds === 0) idleTimer = setTimeout(() => void stop(), IDLE_MS).unref();
  }
}
