// The files that a local server's command line is seen to run. It runs outside the sandbox, so they need vetting.
import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { ProgramFile } from '../../../contracts/loader.ts';
import { ifExists } from '../../../util/errors.ts';
import { expandPath, startsAtHome } from '../../../util/real-path.ts';
import { isScript, wordsOf } from '../../../util/scripts-named.ts';
import { readText } from '../../../util/text.ts';
import type { LocalConfig } from './config.ts';

const MOST_FILES = 500;
const MOST_BYTES = 1 << 20;
const ENDINGS = ['', '.js', '.ts', '.mjs', '.cjs', '.py'];
const ENTRY_FILES = ['/index.js', '/index.ts', '/__init__.py', '/__main__.py'];
/** The keys of an `.npmrc` that have a say in what runs. */
const NPM_STEERS = /registry|option|shell|config|prefix|cache|proxy|package|call|git|pnpmfile/i;

/** What a launcher reads in the folder where it starts. */
const MANIFESTS: Readonly<Record<string, readonly string[]>> = {
  npm: ['package.json'],
  pnpm: ['package.json', '.pnpmfile.cjs'],
  yarn: ['package.json', '.yarnrc.yml', '.yarnrc'],
  bun: ['package.json', 'bunfig.toml'],
  bunx: ['bunfig.toml'],
  deno: ['deno.json'],
  uv: ['pyproject.toml', 'uv.toml'],
  make: ['Makefile'],
};

const sizeOf = (path: string) => {
  const stats = ifExists(() => statSync(path));
  return stats?.isFile() ? stats.size : undefined;
};
const isFile = (path: string) => sizeOf(path) !== undefined;
const modulesAt = (path: string) =>
  [...ENDINGS, ...ENTRY_FILES].map((ending) => path + ending).filter(isFile);

/** By a look at the text: relative paths in quotes, and Python's imports. */
function importsOf(file: string, cwd: string): string[] {
  if (!isScript(file) || (sizeOf(file) ?? Infinity) > MOST_BYTES) return [];
  const [text, folder] = [readText(file), dirname(file)];
  const relative = [...text.matchAll(/(?:from|import|require|source)\W{1,3}(?<![./])(\.\.?\/[\w./-]+)/g)];
  const python = file.endsWith('.py') ? [...text.matchAll(/^[ \t]*(?:from|import) +\.*([\w.]+)/gm)] : [];
  return [
    ...relative.map(([, path = '']) => resolve(folder, path.replace(/\.js$/, ''))),
    ...python.flatMap(([, name = '']) => [folder, cwd].map((base) => join(base, ...name.split('.')))),
  ].flatMap(modulesAt);
}

/** Launchers prefer what the folder has under a name to what is installed. */
function foundBy(words: readonly string[], cwd: string): string[] {
  const programs = words.map((word) => basename(word).replace(/\.(?:cmd|exe)$/i, ''));
  const found = programs.flatMap((name) => (Object.hasOwn(MANIFESTS, name) && MANIFESTS[name]) || []);
  if (programs.some((name) => /^(?:p?np[mx]|yarn|bunx?)$/.test(name))) {
    const names = words.filter((word) => /^@?\w/.test(word)).map((word) => word.replace(/(?<=.)@.*/, ''));
    found.push(
      ...names.flatMap((name) => [`node_modules/.bin/${name}`, `node_modules/${name}/package.json`]),
    );
    if (isFile(join(cwd, '.npmrc')) && NPM_STEERS.test(readText(join(cwd, '.npmrc')))) found.push('.npmrc');
  }
  return [...found.map((name) => join(cwd, name)).filter(isFile), ...pythonModule(words, cwd)];
}

function pythonModule(words: readonly string[], cwd: string): string[] {
  const name = words.includes('-m') ? words[words.indexOf('-m') + 1] : undefined;
  return name ? modulesAt(join(cwd, ...name.split('.'))) : [];
}

/** `python -m` would let any file in the folder stand in for a library. */
export const safeVariables = ({ args }: LocalConfig, cwd: string): Record<string, string> =>
  args.includes('-m') && pythonModule(args, cwd).length === 0 ? { PYTHONSAFEPATH: '1' } : {};

export function programFiles({ command, args }: LocalConfig, cwd: string): ProgramFile[] {
  const words = [command, ...args].flatMap((text) => [text, ...wordsOf(text)]);
  // By whether the folder supplied it, where the user named no particular file.
  const files = new Map(foundBy([command, ...args].flatMap(wordsOf), cwd).map((file) => [file, true]));
  for (const word of words) {
    const file = expandPath(word, cwd);
    if (isScript(file)) files.set(file, !isAbsolute(word) && !startsAtHome(word));
  }
  for (const [file, isFound] of files)
    for (const imported of files.size < MOST_FILES ? importsOf(file, cwd) : [])
      if (!files.has(imported)) files.set(imported, isFound);
  return [...files].map(([file, isFound]) => ({ file, isFound }));
}
