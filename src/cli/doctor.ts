// `dsh doctor`: checks the set-up and names a remedy for each finding. It starts no agent and contacts no server.
import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { boot, serviceOf, type Booted } from '../boot/boot.ts';
import { placeOf } from '../boot/plan.ts';
import { shellQuote } from '../contracts/shell.ts';
import type { Context } from '../kernel/index.ts';
import { codeOf, ifExists, messageOf } from '../util/errors.ts';
import { printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { findProgram, trustedPath } from '../util/programs.ts';
import { loadDriver } from '../util/sqlite.ts';
import { plural } from '../util/text.ts';
import { findGitBash, findPowerShell } from '../util/windows-shells.ts';
import { linuxRemedy } from './doctor-linux.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';

interface Finding {
  level: 'ok' | 'warn' | 'fail';
  lines: readonly (string | false | undefined)[];
}

/** What it throws is a failure, whose message names the remedy. */
type Check = () => Finding | Promise<Finding>;

const PROGRAM_LIMIT_MS = 10_000;
const finding =
  (level: Finding['level']) =>
  (...lines: Finding['lines']): Finding => ({ level, lines });
const [ok, warn, fail] = [finding('ok'), finding('warn'), finding('fail')];

async function checkProgram(path: string | undefined, remedy: string, problem = fail): Promise<Finding> {
  if (path === undefined) return problem('It is not installed.', remedy);
  try {
    const options = { cwd: dirname(path), env: { PATH: process.env.PATH }, timeout: PROGRAM_LIMIT_MS };
    const { stdout } = await promisify(execFile)(path, ['--version'], options);
    return ok(`${/\d+(?:\.\d+)+/.exec(stdout)?.[0] ?? 'An unknown version'} at ${displayPath(path)}`);
  } catch (error) {
    return problem(`${path} does not run: ${messageOf(error).trim()}`, remedy);
  }
}

async function checkRipgrep(): Promise<Finding> {
  const ripgrep = await import('@vscode/ripgrep').catch(() => undefined);
  return checkProgram(ripgrep?.rgPath, 'It comes with dsh. Install dsh again, with optional dependencies.');
}

const needed = (name: string, purpose: string, load: () => Promise<unknown>) => () =>
  load().catch(() => {
    throw new Error(
      `${purpose} ${name}, which is missing or does not load. Install dsh again with "--include=optional".`,
    );
  });

/** Those that are installed beside the bundle. Each holds compiled code, so it can be missing or not load. */
const PACKAGES: Record<string, () => Promise<unknown>> = {
  'better-sqlite3': () => loadDriver('Full-text search of sessions'),
  esbuild: needed('esbuild', 'TypeScript plugins need', async () => (await import('esbuild')).transform('')),
  sharp: needed('sharp', 'Images need', () => import('sharp')),
  ...(process.platform === 'win32'
    ? { koffi: needed('koffi', 'The sandbox needs', () => import('koffi')) }
    : {
        'node-pty': needed('@lydell/node-pty', 'Persistent terminals need', () => import('@lydell/node-pty')),
        xattr: needed(
          '@napi-rs/xattr',
          "Edits that keep a file's attributes need",
          () => import('@napi-rs/xattr'),
        ),
      }),
};

async function checkPackages(): Promise<Finding> {
  const loads = await Promise.allSettled(Object.values(PACKAGES).map((load) => load()));
  const problems = loads.flatMap((load) => (load.status === 'rejected' ? messageOf(load.reason) : []));
  return problems.length > 0 ? warn(...problems) : ok(`${Object.keys(PACKAGES).join(', ')} load`);
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
    return true;
  } catch (error) {
    // One that is missing is made inside its parent.
    return codeOf(error) === 'ENOENT' && dirname(folder) !== folder && isWritable(dirname(folder));
  }
}

function checkHome(home: string): Finding {
  const stats = ifExists(() => statSync(home));
  const [shown, quoted] = [displayPath(home), shellQuote(home)];
  if (!stats && isWritable(home)) return ok(`${shown} will be made on first use`);
  if (!stats) return fail(`${shown} cannot be made.`, 'Set DSH_HOME to a folder that you can write to.');
  if (!stats.isDirectory()) return fail(`${shown} is not a folder.`, 'Move it away, or set DSH_HOME.');
  const uid = process.getuid?.();
  if (uid === undefined) return ok(`${shown} (who else may read it is not checked on Windows)`);
  if (stats.uid !== uid)
    return fail(`${shown} belongs to another user.`, `Set DSH_HOME, or run: sudo chown -R ${uid} ${quoted}`);
  if (!isWritable(home))
    return fail(`${shown} cannot be written to.`, `Set DSH_HOME, or run: chmod 700 ${quoted}`);
  if ((stats.mode & 0o077) === 0) return ok(`${shown} is private`);
  return warn(`${shown} holds keys and logs, and is open to other users.`, `Run: chmod 700 ${quoted}`);
}

function checkConfig({ notices }: Booted): Finding {
  const warnings = notices.filter(({ level }) => level !== 'info').map(({ text }) => text);
  return warnings.length > 0 ? warn(...warnings) : ok('It is valid, and every plugin loads');
}

function checkModel(ctx: Context): Finding {
  const llm = serviceOf(ctx, 'llm');
  const { provider, model } = llm.pin(llm.select(serviceOf(ctx, 'sessions').create())).config;
  return ok(`${provider}/${model} has the key that it needs, if any; the server was not asked`);
}

async function checkSandbox(ctx: Context, searchPath: string): Promise<Finding> {
  const status = await serviceOf(ctx, 'sandbox').status({ again: true });
  const { backend = '', enforcement, missing, limits = [] } = status;
  if (enforcement === 'full') return ok(`${backend}, full`, ...limits);
  const hasBubblewrap = findProgram('bwrap', searchPath) !== undefined;
  const remedy =
    process.platform === 'linux'
      ? linuxRemedy({ root: '/', isRoot: process.getuid?.() === 0, hasBubblewrap })
      : process.platform === 'win32'
        ? 'For a full sandbox, use dsh inside WSL 2. Run: wsl --install'
        : 'For a full sandbox, use dsh inside a Linux virtual machine.';
  if (enforcement === 'none') return fail('None works, so no command runs unasked.', ...missing, remedy);
  const isAccepted = await ctx.get('partialSandbox')?.isAccepted(status);
  const consent = isAccepted
    ? 'You have accepted that.'
    : 'dsh asks before the first command. In a script, pass --allow partial-sandbox.';
  return warn(`${backend}, partial`, ...missing, ...limits, consent, remedy);
}

function checkShell(searchPath: string): ReturnType<Check> {
  if (process.platform !== 'win32')
    return checkProgram(findProgram('bash', searchPath), 'Install the package bash.');
  const [powerShell, gitBash] = [findPowerShell(searchPath, process.env), findGitBash(searchPath)];
  if (!powerShell) return fail('PowerShell is not installed.', 'Run: winget install Microsoft.PowerShell');
  return ok(powerShell, gitBash && `${gitBash} under danger-full-access`);
}

async function report(name: string, check: Check): Promise<Finding['level']> {
  const { level, lines } = await Promise.resolve()
    .then(check)
    .catch((error: unknown) => fail(messageOf(error)));
  const label = `${level.padEnd(6)}${name.padEnd(9)}`;
  const text = lines.filter(Boolean).join('\n');
  await printOutput(label + text.replaceAll('\n', `\n${' '.repeat(label.length)}`));
  return level;
}

export async function doctor(_: string[], options: SharedOptions): Promise<number> {
  const bootOptions = bootOptionsOf(options, 'base');
  const { home, workspace } = placeOf(bootOptions);
  const searchPath = trustedPath({ inheritedEnv: process.env, workspace });
  const levels: Finding['level'][] = [];
  let ctx: Context | undefined;
  const withConfig = (check: (tree: Context) => ReturnType<Check>) => () =>
    ctx ? check(ctx) : warn('It cannot be checked until the config is mended.');
  const checks: Record<string, Check> = {
    // An older Node never gets this far.
    node: () => ok(`${process.versions.node} at ${displayPath(process.execPath)}`),
    home: () => checkHome(home),
    async config() {
      const booted = await boot(bootOptions);
      ({ ctx } = booted);
      return checkConfig(booted);
    },
    model: withConfig(checkModel),
    sandbox: withConfig((tree) => checkSandbox(tree, searchPath)),
    shell: () => checkShell(searchPath),
    git: () => checkProgram(findProgram('git', searchPath), 'Install git. Rewind needs it.', warn),
    ripgrep: checkRipgrep,
    packages: checkPackages,
  };
  for (const [name, check] of Object.entries(checks)) levels.push(await report(name, check));
  await ctx?.fiber.dispose();
  const count = (level: Finding['level']) => levels.filter((other) => other === level).length;
  await printOutput(`\n${plural(count('fail'), 'failure')}, ${plural(count('warn'), 'warning')}.`);
  return count('fail') > 0 ? 1 : 0;
}
