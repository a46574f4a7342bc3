// `dsh [prompt]`, `dsh -p` and `dsh -c`.
import { plan } from '../boot/plan.ts';
import { UsageError } from '../util/errors.ts';
import { printOutput } from '../util/output.ts';
import { printNotices } from './failure.ts';
import { launch, type SessionChoice } from './launch.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';
import { readPipedInput } from './piped-input.ts';

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

async function dumpConfig(options: SharedOptions, profile: string): Promise<number> {
  const [{ rows, notices }, { dumpRows }] = await Promise.all([
    plan(bootOptionsOf(options, profile)),
    import('../boot/dump.ts'),
  ]);
  printNotices(notices);
  await printOutput(dumpRows(rows));
  return 0;
}

async function oneShotTask(typed: string): Promise<string> {
  const piped = await readPipedInput(typed !== '');
  const task = [typed, piped].filter((part) => part.trim()).join('\n\n');
  if (!task)
    throw new UsageError('NO_TASK', 'There is no task. Give one, as in: dsh -p "explain this project"');
  return task;
}

export async function run(words: string[], options: SharedOptions, chosen?: SessionChoice): Promise<number> {
  const { print, fork } = options;
  const profile = print === undefined ? 'tui' : 'headless';
  if (options.dumpConfig) return dumpConfig(options, profile);
  const session = chosen ?? (options.continue ? 'newest' : undefined);
  if (fork && !session) throw new UsageError('USAGE', '--fork needs a session: add -c, or use "dsh resume".');
  const typed = [...(typeof print === 'string' ? [print] : []), ...words].join(' ').trim();
  const bootOptions = bootOptionsOf(options, profile);
  if (print !== undefined) return launch(bootOptions, { prompt: await oneShotTask(typed), session, fork });

  if (!hasTerminal())
    throw new UsageError('NO_TERMINAL', 'dsh needs a terminal. To run it from a script, use: dsh -p "task"');
  bootOptions.askTrust = async (items) => (await import('./trust-prompt.ts')).askTrust(items);
  return launch(bootOptions, { prompt: typed || undefined, session, fork });
}
