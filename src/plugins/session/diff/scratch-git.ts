// Runs git outside the sandbox, on a repository whose config may name programs: a file monitor, filters, an external
// diff, or a way to fetch missing objects. So git works in an empty repository that borrows the objects and a copy of
// the index. The real one is asked only for its paths and settings, which runs nothing.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { runGit } from '../../../shared/run-git.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { DshError, messageOf, orNothing } from '../../../util/errors.ts';
import { trustedPath } from '../../../util/programs.ts';

/** A config file may include a pipe. */
const TIMEOUT_MS = 20_000;
const BORROWED_SETTINGS =
  '^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile)$';

export type ScratchGit = Awaited<ReturnType<typeof scratchGit>>;

/** The empty repository lasts until `signal` aborts. */
export async function scratchGit(host: Host, signal: AbortSignal) {
  const { home, workspace } = host;
  const exec = (args: readonly string[], variables: NodeJS.ProcessEnv) => {
    const env = { ...variables, PATH: trustedPath(host), LC_ALL: 'C' };
    return runGit(args, { cwd: workspace, env, signal, timeout: TIMEOUT_MS });
  };
  const own = Object.entries(scrubEnvironment(host));
  const inherited = Object.fromEntries(own.filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name)));
  const ask = (...args: string[]) => exec(args, { ...inherited, GIT_ALLOW_PROTOCOL: 'none' }).then(String);
  const paths = ['objects', 'index', 'info/exclude'].flatMap((path) => ['--git-path', path]);
  const [places, commit, borrowed] = await Promise.all([
    ask('rev-parse', '--show-object-format', ...paths, '--show-cdup'),
    ask('rev-parse', '--verify', '--quiet', 'HEAD').catch(() => ''),
    ask('config', '--null', '--get-regexp', BORROWED_SETTINGS).catch(() => ''),
  ]).catch((error: unknown) => {
    if (!messageOf(error).includes('not a git repository')) throw error;
    throw new DshError('NO_REPOSITORY', 'This folder is not in a git repository.');
  });
  const [format = '', ...routes] = places.split('\n');
  const [objects = '', index = '', exclude = '', top = workspace] = routes.map((route) =>
    resolve(workspace, route),
  );

  signal.throwIfAborted();
  mkdirSync(home, { recursive: true, mode: 0o700 });
  // Not in the temporary folder, where a sandboxed command could give it a config.
  const folder = mkdtempSync(join(home, 'diff-'));
  signal.addEventListener('abort', () => orNothing(() => rmSync(folder, { recursive: true, maxRetries: 3 })));
  const isolated = {
    HOME: inherited.HOME,
    XDG_CONFIG_HOME: inherited.XDG_CONFIG_HOME,
    GIT_DIR: folder,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: join(folder, 'none'),
  };
  await exec(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`], isolated);
  const borrow = (from: string, name: string) => {
    if (statSync(from, { throwIfNoEntry: false })?.isFile())
      cpSync(from, join(folder, name), { preserveTimestamps: true, dereference: true });
  };
  borrow(index, 'index');
  borrow(exclude, 'info/exclude');
  for (const name of readdirSync(dirname(index)))
    if (name.startsWith('sharedindex.')) borrow(join(dirname(index), name), name);
  writeFileSync(join(folder, 'objects', 'info', 'alternates'), `${objects}\n`);

  const settings = borrowed.split('\0').flatMap((entry) => (entry ? ['-c', entry.replace('\n', '=')] : []));
  const run = (...args: string[]) => exec([...settings, ...args], { ...isolated, GIT_WORK_TREE: top });
  // Before the first commit, the empty tree stands in for it.
  const head = (commit || String(await run('hash-object', '-t', 'tree', '--stdin'))).trim();
  return { run, head, top };
}
