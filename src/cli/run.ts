// `dsh [prompt]`, `dsh -p`, `dsh -c` and `dsh resume`.
import { plan } from '../boot/plan.ts';
import { printOutput } from '../util/output.ts';
import { printNotices } from './failure.ts';
import { hasTerminal, launch, type LaunchRequest } from './launch.ts';
import { oneShotRequest } from './one-shot.ts';
import { bootOptionsOf, refuse, type SharedOptions } from './options.ts';

export async function dumpConfig(options: SharedOptions, profile: string): Promise<number> {
  const { rows, notices } = await plan(bootOptionsOf(options, profile));
  printNotices(notices);
  await printOutput((await import('../boot/dump.ts')).dumpRows(rows));
  return 0;
}

export async function run(
  words: string[],
  options: SharedOptions,
  session: LaunchRequest['session'] = options.continue ? 'newest' : undefined,
): Promise<number> {
  const { print, fork, worktree } = options;
  const profile = print === undefined ? 'tui' : 'headless';
  if (options.dumpConfig) return dumpConfig(options, profile);
  if (fork && !session) refuse('--fork needs a session: add -c, or use "dsh resume".');
  if (print === undefined && (options.outputFormat ?? options.outputSchema))
    refuse('--output-format and --output-schema are for one-shot runs. Add -p.');

  const typed = [...(typeof print === 'string' ? [print] : []), ...words].join(' ');
  const draft: string[] = [];
  const task =
    print === undefined ? { prompt: typed.trim() || undefined, draft } : await oneShotRequest(typed, options);
  const request = { ...task, session, fork };
  const bootOptions = bootOptionsOf(options, profile);
  if (print === undefined && hasTerminal())
    bootOptions.askTrust = async (items) =>
      (await import('./trust-prompt.ts')).askTrust(items, (line) => draft.push(line));
  if (worktree === undefined) return launch(bootOptions, request);
  return (await import('./worktree.ts')).launchInWorktree(worktree, bootOptions, request);
}

export function resume([name, ...words]: string[], options: SharedOptions): Promise<number> {
  if (!name && options.print !== undefined)
    refuse('With -p there is no picker. Name the session, or continue the newest with: dsh -c -p "task"');
  return run(words, options, name ? { name } : 'pick');
}
