// Runs git on the shadow store. It gets no variable and reads no config of the user's or of a repository's, so
// there is no filter, hook or monitor for it to run.
import { existsSync, mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { devNull, homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { DshError } from '../../../../util/errors.ts';
import { randomId } from '../../../../util/ids.ts';
import { bytesOf, pathFrom } from './names.ts';

const SETTINGS = Object.entries({
  'core.hooksPath': devNull,
  'core.looseCompression': 1,
  // Writing the index then costs by what changed, and not by the size of the workspace.
  'core.splitIndex': true,
  'splitIndex.sharedIndexExpire': '1.hour.ago',
  // Nothing is ever checked out, so no name is dangerous.
  'core.protectNTFS': false,
  'core.protectHFS': false,
}).flatMap(([key, value]) => ['-c', `${key}=${value}`]);

/** A config file may include a pipe. */
const CONFIG_TIMEOUT_MS = 5000;

/** These outrank every .gitattributes, so bytes are stored as they are. */
const ATTRIBUTES = '* -text -eol -crlf -filter -ident -working-tree-encoding\n';

export interface GitPlace {
  program: string;
  searchPath: string;
  store: string;
  workspace: string;
  signal: AbortSignal;
}

interface GitOptions {
  index?: string;
  workTree?: string;
  /** For its standard input. */
  paths?: readonly string[];
}

/** Gives the output, split at each NUL. */
export type Git = (args: readonly string[], options?: GitOptions) => Promise<string[]>;

/** `HEAD` comes last, so it stands for a whole store, and its time says when that was last used. */
export function prepareStore(store: string): void {
  const head = join(store, 'HEAD');
  if (existsSync(head)) {
    utimesSync(head, new Date(), new Date());
    return;
  }
  for (const folder of ['objects', 'refs', 'info', 'indexes', 'running'])
    mkdirSync(join(store, folder), { recursive: true, mode: 0o700 });
  const files = { 'info/attributes': ATTRIBUTES, HEAD: 'ref: refs/heads/none\n' };
  for (const [name, content] of Object.entries(files)) {
    const draft = join(store, 'running', randomId());
    writeFileSync(draft, content);
    renameSync(draft, join(store, name));
  }
}

function fieldsOf(output: Buffer): string[] {
  const fields: string[] = [];
  for (let start = 0; start < output.length;) {
    const nul = output.indexOf(0, start);
    const end = nul === -1 ? output.length : nul;
    fields.push(pathFrom(output.subarray(start, end)));
    start = end + 1;
  }
  return fields;
}

/** The user's global ignore file. Only this reads their config, and `git config` runs nothing that it names. */
export async function globalExcludes(
  { program, searchPath, workspace, signal }: GitPlace,
  { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM }: NodeJS.ProcessEnv,
): Promise<string> {
  const env = { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM };
  const { stdout, failed } = await execa(program, ['config', '--path', '--get', 'core.excludesFile'], {
    cwd: workspace,
    extendEnv: false,
    env: { ...env, PATH: searchPath, HOME: homedir() },
    stdin: 'ignore',
    cancelSignal: signal,
    timeout: CONFIG_TIMEOUT_MS,
    cleanup: false,
    reject: false,
  });
  return resolve(
    workspace,
    failed ? join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore') : stdout,
  );
}

export const gitIn =
  ({ program, searchPath, store, workspace, signal }: GitPlace): Git =>
  async (args, { index, workTree = workspace, paths } = {}) => {
    const result = await execa(program, [...SETTINGS, ...args], {
      cwd: workTree,
      extendEnv: false,
      env: {
        PATH: searchPath,
        GIT_DIR: store,
        GIT_WORK_TREE: workTree,
        GIT_INDEX_FILE: index,
        GIT_CONFIG_NOSYSTEM: '1',
        GIT_ATTR_NOSYSTEM: '1',
      },
      ...(paths ? { input: bytesOf(`${paths.join('\0')}\0`) } : { stdin: 'ignore' }),
      encoding: 'buffer',
      stripFinalNewline: false,
      cancelSignal: signal,
      // Its signal handlers would get in the way of dsh's own orderly stop.
      cleanup: false,
      reject: false,
    });
    if (!result.failed) return fieldsOf(Buffer.from(result.stdout));
    signal.throwIfAborted();
    if (result.code === 'ENOENT') throw new DshError('NO_GIT', 'git is not installed');
    const [complaint] = Buffer.from(result.stderr).toString().trim().split('\n').slice(-1);
    throw new DshError('GIT_FAILED', `git failed (${complaint || result.shortMessage})`);
  };
