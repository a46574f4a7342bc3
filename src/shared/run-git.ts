// Runs git outside the sandbox, with exactly the variables that it is given.
import { execa } from 'execa';
import { DshError } from '../util/errors.ts';
import { findProgram } from '../util/programs.ts';

export interface GitRun {
  program?: string;
  cwd: string;
  env: NodeJS.ProcessEnv & { PATH: string };
  input?: Buffer;
  signal: AbortSignal;
  timeout?: number;
}

/** Gives its output. Throws `NO_GIT` or `GIT_FAILED`. */
export async function runGit(args: readonly string[], run: GitRun): Promise<Buffer> {
  const { program = 'git', input, signal, ...options } = run;
  const file = findProgram(program, options.env.PATH);
  if (!file) throw new DshError('NO_GIT', 'git is not installed');
  const { failed, stdout, stderr, shortMessage } = await execa(file, args, {
    ...options,
    ...(input ? { input } : { stdin: 'ignore' }),
    extendEnv: false,
    encoding: 'buffer',
    stripFinalNewline: false,
    cancelSignal: signal,
    // Its signal handlers would get in the way of dsh's own orderly stop.
    cleanup: false,
    reject: false,
  });
  if (!failed) return Buffer.from(stdout);
  signal.throwIfAborted();
  const complaint = Buffer.from(stderr).toString().trim();
  const cause = /^fatal: .*/ms.exec(complaint)?.[0] ?? complaint.split('\n').at(-1);
  throw new DshError('GIT_FAILED', `git failed (${cause || shortMessage})`);
}
