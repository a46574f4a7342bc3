// Git outside the sandbox, in a repository whose config and hooks nobody has vouched for.
import { execFile } from 'node:child_process';
import { DshError } from './errors.ts';
import { trustedPath } from './programs.ts';

/** Almost any command would otherwise run the repository's file monitor or hooks, or fetch what it lacks. */
export const RUN_NOTHING = ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null'];
export const FETCH_NOTHING = { GIT_ALLOW_PROTOCOL: 'none', GIT_NO_LAZY_FETCH: '1' };

type Origin = Parameters<typeof trustedPath>[0];

export class HostGit {
  readonly #env: NodeJS.ProcessEnv;

  constructor(origin: Origin) {
    const { HOME, XDG_CONFIG_HOME, USERPROFILE } = origin.inheritedEnv;
    this.#env = { HOME, XDG_CONFIG_HOME, USERPROFILE, PATH: trustedPath(origin), ...FETCH_NOTHING };
  }

  /** Gives its output, without the last line ending. Throws `GIT_FAILED` with its complaint. */
  run(cwd: string, ...args: string[]): Promise<string> {
    return new Promise((resolve, reject) => {
      execFile(
        'git',
        [...RUN_NOTHING, ...args],
        { cwd, env: this.#env, maxBuffer: 2 ** 29 },
        (error, out, complaint) => {
          if (error) reject(new DshError('GIT_FAILED', `git failed: ${complaint.trim() || error.message}`));
          else resolve(out.replace(/\n$/, ''));
        },
      );
    });
  }

  /** Gives `undefined` for a failure. */
  attempt(cwd: string, ...args: string[]): Promise<string | undefined> {
    return this.run(cwd, ...args).catch(() => undefined);
  }

  /** For a command that reads or writes the files, which git would pass through filters. */
  async unfiltered(cwd: string, ...args: string[]): Promise<string> {
    const keys = (await this.run(cwd, 'config', '--list', '--name-only', '-z')).split('\0');
    const filters = keys.filter((key) => key.startsWith('filter.'));
    if (filters.some((key) => key.includes('=')))
      throw new DshError(
        'GIT_FAILED',
        'A git filter has "=" in its name, and cannot be turned off. Rename it.',
      );
    return this.run(cwd, ...filters.flatMap((key) => ['-c', `${key}=`]), ...args);
  }
}
