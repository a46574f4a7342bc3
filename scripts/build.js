// Builds dist/: a main chunk, and one more for each part that is loaded on first use.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, transform } from 'esbuild';
import { generateBuiltins } from './build/builtins.js';
import { inkPlugins } from './build/ink.js';

const { dependencies, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const target = 'node20.19';

/** Code from a V8 cache cannot call import(), so bin/load-bundle.js passes the function in. */
const importThroughLoader = {
  name: 'import-through-loader',
  setup(bundler) {
    bundler.onLoad({ filter: /util[\\/]import-url\.ts$/ }, () => ({
      contents: 'export const importUrl = __importUrl;',
    }));
  },
};

/** cosmiconfig's own loaders run code and pull in the TypeScript compiler. dsh passes a loader of its own. */
const withoutCodeLoaders = {
  name: 'without-code-loaders',
  setup(bundler) {
    bundler.onLoad({ filter: /cosmiconfig[\\/]dist[\\/]loaders\.js$/ }, () => ({
      contents: 'module.exports = {};',
    }));
  },
};

/** esbuild splits only ES modules, and V8 caches only scripts, so each chunk is converted afterwards. */
async function toScript(text) {
  const { code } = await transform(text, {
    format: 'cjs',
    target,
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__filename' },
  });
  return `(function (module, require, __filename, __importUrl) {"use strict";${code}\n})`;
}

generateBuiltins();
// Chunk names key the code cache, so they must also change when the conversion above does.
const recipe = createHash('sha256')
  .update(readFileSync(import.meta.filename))
  .digest('hex')
  .slice(0, 4);
const { outputFiles } = await build({
  entryPoints: { main: 'src/cli/main.ts' },
  outdir: 'dist',
  entryNames: `[name]-[hash]${recipe}`,
  chunkNames: `chunk-[hash]${recipe}`,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target,
  minifySyntax: true,
  legalComments: 'none',
  // These carry programs of their own, so they are installed beside the bundle.
  external: Object.keys({ ...dependencies, ...optionalDependencies }),
  define: { 'process.env.NODE_ENV': '"production"' },
  plugins: [importThroughLoader, withoutCodeLoaders, ...inkPlugins],
  write: false,
  logLevel: 'warning',
});

const chunks = await Promise.all(
  outputFiles.map(async ({ path, text }) => [basename(path), await toScript(text)]),
);
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
for (const [name, script] of chunks) writeFileSync(join('dist', name), script);
writeFileSync('dist/main.txt', chunks.find(([name]) => name.startsWith('main-'))[0]);

// The Windows sandbox starts each command through a program of its own.
await build({
  entryPoints: ['src/plugins/safety/windows/launcher/main.ts'],
  outfile: 'dist/windows-launcher.cjs',
  bundle: true,
  platform: 'node',
  target,
  external: ['koffi'],
  logLevel: 'warning',
});
