// Brings a plugin from its source into a staging folder. The work is git's and npm's, with the user's own set-up.
import { cpSync, existsSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { isFileName } from '../boot/layer.ts';
import { manifestOf } from '../boot/packages.ts';
import type { Host } from '../contracts/host.ts';
import { scrubEnvironment } from '../util/environment.ts';
import { DshError, UsageError } from '../util/errors.ts';
import { isRecord } from '../util/json.ts';
import { trustedPath } from '../util/programs.ts';
import { expandPath } from '../util/real-path.ts';

interface Fetch {
  source: string;
  staging: string;
  host: Host;
  signal: AbortSignal;
  link?: boolean;
  runScripts?: boolean;
}

const TARBALL = /\.(?:tgz|tar\.gz)$/i;
const GIT_URL = /^(?:git\+|(?:git|ssh|file|https?):\/\/|[\w.-]+@[\w.-]+:(?!\/\/))/;
const ACCESS_TOKENS = ['NPM_TOKEN', 'NODE_AUTH_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'];
const TIME_LIMIT_MS = 10 * 60_000;

const dependenciesOf = (folder: string): string[] => {
  const dependencies = manifestOf(folder)?.dependencies;
  return isRecord(dependencies) ? Object.keys(dependencies) : [];
};

async function run(program: string, args: string[], cwd: string, { host, runScripts, signal }: Fetch) {
  const env = {
    ...scrubEnvironment(host, ACCESS_TOKENS),
    PATH: trustedPath(host),
    // As a variable, it also reaches the npm that prepares a dependency from git.
    npm_config_ignore_scripts: String(!runScripts),
  };
  const options = { cwd, env, extendEnv: false, reject: false, timeout: TIME_LIMIT_MS, cancelSignal: signal };
  const { failed, code, stderr, shortMessage } = await execa(program, args, { ...options, stdin: 'ignore' });
  if (code === 'ENOENT') throw new UsageError('NO_PROGRAM', `This needs ${program}, which is not installed.`);
  if (failed)
    throw new DshError('FETCH_FAILED', `${program} failed:\n${stderr.trim() || (shortMessage ?? '')}`);
}

/** Peers are left out, since a plugin gets `dsh` from the one that runs it. */
const NPM_FLAGS = ['--omit=dev', '--legacy-peer-deps', '--no-audit', '--no-fund', '--loglevel=error'];

const npmInstall = (folder: string, args: string[], fetch: Fetch) =>
  run('npm', ['install', `--prefix=${folder}`, ...NPM_FLAGS, ...args], folder, fetch);

async function fromNpm(spec: string, fetch: Fetch): Promise<string> {
  const { staging } = fetch;
  // "shallow" keeps a package's dependencies inside its own folder, which can then be moved.
  await npmInstall(staging, ['--install-strategy=shallow', '--install-links', '--save', '--', spec], fetch);
  return join(staging, 'node_modules', dependenciesOf(staging)[0] ?? spec);
}

async function fromGit(fetch: Fetch): Promise<string> {
  const { source, staging } = fetch;
  const [url = '', ref] = source.replace(/^git\+/, '').split('#');
  const name = basename(url.replaceAll(':', '/')).replace(/\.git$/, '') || 'plugin';
  const folder = join(staging, 'git', name);
  await run('git', ['clone', '--quiet', ...(ref ? [] : ['--depth=1']), '--', url, folder], staging, fetch);
  if (ref) await run('git', ['checkout', '--quiet', ref.replace(/^-+/, ''), '--'], folder, fetch);
  rmSync(join(folder, '.git'), { recursive: true });
  return folder;
}

function fromPath(path: string, { staging, link }: Fetch): string {
  const copy = join(staging, 'path', basename(path));
  mkdirSync(join(staging, 'path'));
  if (link) symlinkSync(path, copy, statSync(path).isDirectory() ? 'junction' : 'file');
  else
    cpSync(path, copy, { recursive: true, dereference: true, filter: (each) => basename(each) !== '.git' });
  return copy;
}

/** Gives the file or folder, inside `staging`. */
export async function fetchPlugin(fetch: Fetch): Promise<string> {
  const { source, link } = fetch;
  const path = expandPath(source, '.');
  const isPath = existsSync(path);
  const isGit = !isPath && GIT_URL.test(source) && !TARBALL.test(source);
  // npm would take "folder/name" for a repository on GitHub, and so fetch a stranger's code for a mistyped path.
  const looksLikePath = isFileName(source) || /^[^@:]+[\\/][^:]*$|^[^:]+\.t(?:ar\.)?gz$/.test(source);
  if (!isPath && !isGit && (looksLikePath || link))
    throw new UsageError('NO_SOURCE', `There is no file or folder ${source}.`);
  if (link && (isGit || TARBALL.test(source)))
    throw new UsageError('USAGE', '--link is for a file or a folder.');
  if (!isGit && (!isPath || TARBALL.test(source))) return fromNpm(isPath ? path : source, fetch);
  const fetched = isGit ? await fromGit(fetch) : fromPath(path, fetch);
  const lacksPackages = dependenciesOf(fetched).length > 0 && !existsSync(join(fetched, 'node_modules'));
  if (!link && (lacksPackages || (fetch.runScripts && manifestOf(fetched))))
    await npmInstall(fetched, [], fetch);
  return fetched;
}
