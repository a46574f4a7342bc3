// Parses the command line by the table in commands.ts, and runs the action that it names.
import { Command, CommanderError } from 'commander';
import { version } from '../boot/builtins.generated.ts';
import { UsageError } from '../util/errors.ts';
import { printError, printOutput } from '../util/output.ts';
import { COMMANDS, DSH, type CommandSpec } from './commands.ts';
import { reported, reportFailure } from './failure.ts';
import { addSharedOptions, attachDashedTask, type SharedOptions } from './options.ts';
import { adoptCodeCache, type CodeCache } from './start-up.ts';

const COMPLETE = '__complete';

const examplesOf = ({ examples, commands = {} }: CommandSpec): string[] =>
  examples ?? Object.values(commands).flatMap((each) => each.examples?.[0] ?? []);

/** Declaring a command takes time at every start, so only help and completion get those that no word names. */
function commandsFor(argv: string[]): CommandSpec['commands'] {
  if (argv[0] === COMPLETE || argv.some((word) => /^-(?:-help|\w*h)/.test(word))) return COMMANDS;
  const isNamed = (usage: string) => argv.includes(usage.split(' ')[0] ?? '');
  return Object.fromEntries(Object.entries(COMMANDS).filter(([usage]) => isNamed(usage)));
}

/** `dsh help` and `dsh help sessions` would otherwise go to the model. Any other words still do. */
function withHelpAsOption(argv: string[]): string[] {
  const [first, ...topic] = argv;
  if (first !== 'help' || topic.length > 1) return argv;
  return Object.keys(commandsFor(topic) ?? {}).length >= topic.length ? [...topic, '--help'] : argv;
}

async function act(command: Command, load: NonNullable<CommandSpec['load']>): Promise<number> {
  const options = command.optsWithGlobals<SharedOptions>();
  if (options.worktree !== undefined && command.parent && command.name() !== 'resume')
    throw new UsageError('USAGE', '--worktree only starts or continues a session. Name its folder with -C.');
  const action = await load();
  return (await action(command.args, options)) ?? 0;
}

/** Parsing only chooses the work, and `perform` does it. */
export function declareCommands(argv: string[]): { program: Command; perform: () => Promise<number> } {
  let work = () => Promise.resolve(0);
  /** The help or the version, which Commander gives in pieces before it throws. */
  let answer = '';

  function declare(command: Command, spec: CommandSpec, path: string): void {
    const { about, syntax, load, commands = {} } = spec;
    command.description(about).addHelpText('after', () => ['\nExamples:', ...examplesOf(spec)].join('\n  '));
    command.showHelpAfterError(`Run "${path} --help" to see the options.`);
    syntax?.(command);
    if (load) command.action(() => void (work = () => act(command, load)));
    for (const [usage, each] of Object.entries(commands)) {
      const sub = command.command(usage, { isDefault: each.isDefault });
      declare(sub, each, `${path} ${sub.name()}`);
    }
  }

  async function perform() {
    if (argv[0] === COMPLETE) return (await import('./completion.ts')).complete(program, argv.slice(1));
    try {
      program.parse(attachDashedTask(argv), { from: 'user' });
    } finally {
      if (answer) await printOutput(answer);
    }
    return work();
  }

  const program = new Command('dsh')
    .version(version)
    .exitOverride()
    .configureOutput({ writeOut: (text) => (answer += text), writeErr: (text) => printError(text.trimEnd()) })
    .configureHelp({ showGlobalOptions: true });
  addSharedOptions(program);
  declare(program, { ...DSH, commands: commandsFor(argv) }, 'dsh');
  return { program, perform };
}

function exitCodeFor(error: unknown): number {
  if (!(error instanceof CommanderError)) return reportFailure(error);
  if (error.exitCode === 0) return 0;
  // Commander has printed it.
  reported.failure ??= new UsageError('USAGE', error.message.replace(/^error: /, ''));
  return 2;
}

export async function main(argv: string[], codeCache: CodeCache): Promise<never> {
  adoptCodeCache(codeCache);
  // Node ends silently when nothing is left to wait for, which must not look like success.
  process.once('beforeExit', () =>
    process.exit(reportFailure(new Error('A plugin waits for something that cannot happen.'))),
  );
  const namesFormat = argv[0] !== COMPLETE && argv.some((word) => word.startsWith('--output-format'));
  const printResult = namesFormat ? (await import('./json-result.ts')).promiseResult(argv) : undefined;
  const exitCode = await declareCommands(withHelpAsOption(argv)).perform().catch(exitCodeFor);
  process.exit((await printResult?.(exitCode).catch(reportFailure)) ?? exitCode);
}
