// A user's plugin file, with all that it imports, as one cached piece of code. Compiling runs none of it.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { writePrivateFile } from '../util/atomic-write.ts';
import { ifExists } from '../util/errors.ts';
import { readBytes, readStoredJson } from '../util/files.ts';
import { sha256 } from '../util/hash.ts';
import { importUrl } from '../util/import-url.ts';
import { displayPath } from '../util/paths.ts';
import { version } from './builtins.generated.ts';

export interface CompiledPlugin {
  code: string;
  /** The hash of every file that went into it, by path. */
  inputs: Record<string, string>;
  /** It has a top-level `await` or an `import()`, which only Node's module loader can serve. */
  needsLoader: boolean;
  usesApi: boolean;
}

export const API_KEY = 'dsh.api';

function cacheStem(file: string, home: string): string {
  // A link may be pointed elsewhere while all that it led to stays as it was.
  const key = [version, process.version, file, ifExists(() => realpathSync.native(file))].join();
  return join(home, 'cache', 'plugins', sha256(key).slice(0, 24));
}

const hashOfInput = (path: string): string => ifExists(() => sha256(readBytes(path))) ?? '';

export async function compilePlugin(file: string, home: string): Promise<CompiledPlugin> {
  const cache = `${cacheStem(file, home)}.code`;
  const cached = readStoredJson(cache) as CompiledPlugin | undefined;
  if (cached && Object.entries(cached.inputs).every(([path, hash]) => hashOfInput(path) === hash))
    return cached;
  if (!existsSync(file)) throw new Error(`there is no file ${displayPath(file)}`);
  const compiled = await (await import('./plugin-bundle.ts')).bundlePlugin(file);
  writePrivateFile(cache, JSON.stringify(compiled));
  return compiled;
}

/** Runs the code as a function where it can: Node's module loader is slow to start, and never frees a module. */
export async function runPlugin(file: string, home: string, compiled: CompiledPlugin): Promise<unknown> {
  const { code, needsLoader, usesApi } = compiled;
  if (usesApi) Object.assign(globalThis, { [Symbol.for(API_KEY)]: await import('../index.ts') });
  if (needsLoader) {
    const path = `${cacheStem(file, home)}.mjs`;
    if (ifExists(() => readFileSync(path, 'utf8')) !== code) writePrivateFile(path, code);
    return importUrl(`${pathToFileURL(path).href}?${sha256(code)}`);
  }
  const module = { exports: {} };
  const run = compileFunction(code, ['module', 'exports', 'require']);
  const require = code.includes('require')
    ? process.getBuiltinModule('node:module').createRequire(file)
    : undefined;
  Reflect.apply(run, undefined, [module, module.exports, require]);
  return module.exports;
}
