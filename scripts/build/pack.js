// Turns esbuild's chunks into the scripts that bin/load-bundle.js runs.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { transform } from 'esbuild';

/** Each list shares one script with all that it imports, since every script costs two reads at start-up. */
const STARTED_TOGETHER = [
  ['src/cli/main.ts', 'src/plugins/surfaces/headless/index.ts'],
  ['src/plugins/surfaces/tui/index.ts'],
];

/** esbuild splits only ES modules, and V8 caches only scripts, so each chunk becomes a CommonJS function. */
async function toFunction(text, target) {
  const { code } = await transform(text, {
    format: 'cjs',
    target,
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__filename' },
  });
  return `(function (module, require, __filename, __importUrl) {"use strict";${code}\n})`;
}

/** Gives the scripts by file name, and the index that says which holds each chunk. */
export async function pack({ outputFiles, metafile: { outputs } }, target) {
  const chunkOf = (source) => Object.keys(outputs).find((path) => outputs[path].entryPoint === source);
  const functions = new Map();
  for (const { path, text } of outputFiles) functions.set(basename(path), await toFunction(text, target));
  const index = { main: basename(chunkOf('src/cli/main.ts')), files: {} };
  const scripts = new Map();

  function addScript(names) {
    const script = `({${names.map((name) => `${JSON.stringify(name)}: ${functions.get(name)}`).join(',\n')}})`;
    // The name keys the code cache, because V8 compares only the source's length.
    const file = `${createHash('sha256').update(script).digest('hex').slice(0, 16)}.js`;
    scripts.set(file, script);
    for (const name of names) index.files[name] = file;
  }

  for (const sources of STARTED_TOGETHER) {
    const reached = new Set(sources.map(chunkOf));
    for (const chunk of reached) {
      for (const { path, kind, external } of outputs[chunk].imports) {
        if (kind === 'import-statement' && !external) reached.add(path);
      }
    }
    addScript([...reached].map((path) => basename(path)).filter((name) => !index.files[name]));
  }
  for (const name of functions.keys()) if (!index.files[name]) addScript([name]);
  return { scripts, index };
}
