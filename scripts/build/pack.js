// Turns esbuild's chunks into the scripts that bin/load-bundle.js runs.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { build, transform } from 'esbuild';

/** Sources that only a running terminal loads. */
const DRAWS = /^src\/(ui|plugins\/surfaces\/tui)\//;

/** esbuild splits only ES modules, and V8 caches only scripts, so each script is a CommonJS function. */
const asScript = (target) => ({
  format: 'cjs',
  target,
  minifyWhitespace: true,
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': '__filename' },
});

/** esbuild leaves regular expressions as they are, and one wide character doubles the memory of a whole script. */
const asAscii = (code) =>
  code.replace(/[\x80-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Puts chunks into one scope, where they call each other directly. `$chunks` gives each one's exports on demand. */
async function merge(chunks, target) {
  const imports = chunks.map(({ name }, at) => `import * as chunk${at} from './${name}';`);
  const members = chunks.map(({ name, exports }, at) => {
    const getters = exports.map((key) => `get ${key}() { return chunk${at}.${key}; }`);
    return `'${name}': () => ({ __esModule: true, ${getters.join(', ')} })`;
  });
  const find = (path) => chunks.find(({ name }) => path === `./${name}`);
  const fromMemory = {
    name: 'from-memory',
    setup(bundler) {
      bundler.onResolve({ filter: /./ }, ({ path, kind }) =>
        kind === 'import-statement' && find(path) ? { path, namespace: 'chunk' } : { path, external: true },
      );
      bundler.onLoad({ filter: /./, namespace: 'chunk' }, ({ path }) => ({ contents: find(path).text }));
    },
  };
  const { outputFiles } = await build({
    ...asScript(target),
    stdin: { contents: `${imports.join('\n')}\nexport const $chunks = { ${members.join(',\n')} };` },
    bundle: true,
    platform: 'node',
    plugins: [fromMemory],
    write: false,
    logLevel: 'error',
  });
  return outputFiles[0].text;
}

/** The chunks of these sources, with all that they import at once. */
function reachedFrom(sources, outputs) {
  const chunkOf = (source) => Object.keys(outputs).find((path) => outputs[path].entryPoint === source);
  const reached = new Set(sources.map(chunkOf).filter(Boolean));
  for (const chunk of reached) {
    for (const { path, kind, external } of outputs[chunk].imports) {
      if (kind === 'import-statement' && !external) reached.add(path);
    }
  }
  return [...reached];
}

/**
 * Gives the scripts by file name, and the index that says which holds each chunk. The sources in `main` share one
 * script with all that they import, and so do those in `terminal`, since every script costs two reads.
 */
export async function pack({ outputFiles, metafile: { outputs } }, target, { main, terminal }) {
  const texts = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
  const index = { main: basename(reachedFrom(main, outputs)[0]), files: {} };
  const scripts = new Map();

  function addScript(names, code) {
    const script = `(function (module, require, __filename, __importUrl) {"use strict";${asAscii(code)}\n})`;
    // The name keys the code cache, because V8 compares only the source's length.
    const file = `${createHash('sha256').update(script).digest('hex').slice(0, 16)}.js`;
    scripts.set(file, script);
    for (const name of names) index.files[name] = file;
  }

  async function addMerged(paths) {
    const chunks = paths
      .map((path) => ({ name: basename(path), text: texts.get(basename(path)), ...outputs[path] }))
      .filter(({ name }) => !index.files[name]);
    addScript(
      chunks.map(({ name }) => name),
      await merge(chunks, target),
    );
  }

  const terminalChunks = reachedFrom(terminal, outputs);
  const otherSources = Object.values(outputs)
    .flatMap(({ entryPoint }) => entryPoint ?? [])
    .filter((source) => !terminal.includes(source) && !DRAWS.test(source));
  await addMerged(reachedFrom(main, outputs));
  // In the terminal's script, a helper that a tool or a subcommand shares would make it load React and Ink.
  await addMerged(reachedFrom(otherSources, outputs).filter((path) => terminalChunks.includes(path)));
  await addMerged(terminalChunks);
  const rest = [...texts].filter(([name]) => !index.files[name]);
  const transformed = await Promise.all(rest.map(([, text]) => transform(text, asScript(target))));
  rest.forEach(([name], at) => addScript([name], transformed[at].code));
  return { scripts, index };
}
