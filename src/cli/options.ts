// The options that all commands share, and what they mean for boot.
import { resolve } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { BootOptions } from '../boot/boot.ts';
import { OUTPUT_FORMATS, type Output } from '../contracts/surface.ts';
import { UsageError } from '../util/errors.ts';
import { expandPath } from '../util/real-path.ts';

/** The options that are settings of the same name. */
const SETTINGS = [
  'agent',
  'model',
  'effort',
  'permission',
  'allow',
  'deny',
  'addDir',
  'appendSystemPrompt',
  'maxSteps',
  'maxCost',
  'maxTime',
] as const;

export interface SharedOptions extends Partial<Record<(typeof SETTINGS)[number], unknown>> {
  print?: string | true;
  continue?: boolean;
  fork?: boolean;
  allow?: string[];
  addDir?: string[];
  outputFormat?: Output['format'];
  outputSchema?: string;
  trust?: boolean;
  cwd?: string;
  worktree?: string | true;
  profile?: string;
  patch?: string[];
  dumpConfig?: boolean;
  debug?: boolean;
}

/** For words or options that do not go together. */
export function refuse(message: string): never {
  throw new UsageError('USAGE', message);
}

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];
/** It starts where the user stands, whatever --cwd says. A shell leaves the `~` in `--cwd=~/shop` as it is. */
const path = (value: string) => expandPath(value, '.');
const collectPath = (value: string, earlier?: string[]) => collect(path(value), earlier);

export const wholeNumber = (least: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least}.`);
};

const amount = (example: string) => (text: string) => {
  if (/^[\d.]+(?:e-?\d+)?$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError(`Give a number above zero, such as ${example}.`);
};

export function addSharedOptions(program: Command): void {
  program
    .option('-p, --print [task]', 'run one turn, print the answer and exit; piped input is added to the task')
    .option('-c, --continue', "continue this folder's newest session")
    .option('--fork', 'continue a copy of the session, and leave the original as it is')
    .option('-m, --model <name>', 'the model, as provider/name or name')
    .option('--effort <level>', 'how hard the model thinks: off, minimal, low, medium, high, xhigh or max')
    .option('--permission <preset>', 'plan, read-only, workspace-write (default) or danger-full-access')
    .option('--allow <rule>', 'grant without asking, as in "network(npm install *)"; repeatable', collect)
    .option('--deny <rule>', 'refuse, as in "bash(git push *)"; repeatable, and wins over --allow', collect)
    .option('--append-system-prompt <text>', 'extra instructions for this run')
    .addOption(new Option('--output-format <format>', 'what -p prints').choices(OUTPUT_FORMATS))
    .option('--output-schema <file>', 'a JSON Schema that the answer of -p must fit', path)
    .option('--max-steps <n>', 'stop after this many model requests', wholeNumber(1))
    .option('--max-cost <usd>', 'stop once this many dollars are spent', amount('0.50'))
    .option('--max-time <seconds>', 'stop after working this long', amount('600'))
    .option('--trust', "load this folder's config and plugins for this run")
    .option('-C, --cwd <dir>', 'work in this folder', path)
    .option('--add-dir <dir>', 'let the agent write in this folder too; repeatable', collectPath)
    .option('--worktree [name]', 'work in a git worktree, on the branch dsh/NAME')
    .option('--profile <name>', 'start from this profile')
    .option('--agent <name>', 'the agent preset of a new session: standard (default), minimal or your own')
    .option('--patch <file>', 'apply a config file on top; repeatable', collectPath)
    .option('--dump-config', 'print the plugin rows that would be mounted, and exit')
    .option('--screen-reader', 'only add to the screen, and use words for symbols')
    // The question about trust comes before any setting is read, and honours the variable.
    .on('option:screen-reader', () => (process.env.INK_SCREEN_READER = 'true'))
    .option('--debug', 'show stack traces');
}

/** A task may start with a dash, as a list does. It is told from an option by the space after its first word. */
export const attachDashedTask = (argv: readonly string[]): string[] =>
  argv.map((word, index) =>
    /^-[^=\s]*\s/.test(word) && /^(?:-p|--print)$/.test(argv[index - 1] ?? '') ? `--print=${word}` : word,
  );

export const bootOptionsOf = (options: SharedOptions, profile: string): BootOptions => ({
  profile,
  chosenProfile: options.profile,
  cwd: resolve(options.cwd ?? '.'),
  env: process.env,
  patches: options.patch,
  overrides: Object.fromEntries(SETTINGS.map((name) => [name, options[name]])),
  trust: options.trust,
  debug: options.debug,
});
