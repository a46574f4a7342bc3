// Shell completion. Each shell's script only passes the typed words to `dsh __complete`, which walks the command
// tree, so a saved script never goes stale. Where dsh offers nothing, the shell offers file names.
import type { Command, Option } from 'commander';
import { printOutput } from '../util/output.ts';
import { oneLine } from '../view/inert.ts';
import { plain, valuesOf, type Candidate } from './completion-values.ts';

const SCRIPTS = {
  bash: `_dsh() {
  local value rest
  COMPREPLY=()
  while IFS=$'\\t' read -r value rest; do
    printf -v value %q "$value"
    COMPREPLY+=("$value")
  done < <(dsh __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null </dev/null)
}
complete -o default -F _dsh dsh`,
  zsh: `#compdef dsh
_dsh() {
  local value about
  local -a found
  dsh __complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null </dev/null | while IFS=$'\\t' read -r value about; do
    found+=("\${value//:/\\\\:}\${about:+:$about}")
  done
  if (( $#found )); then _describe -V dsh found; else compset -P '--*='; _files; fi
}
if [[ $funcstack[1] == _dsh ]]; then
  _dsh
else
  (( $+functions[compdef] )) || { autoload -U compinit && compinit }
  compdef _dsh dsh
fi`,
  fish: `function __dsh_complete
  set -l current (commandline -ct)
  set -l found (dsh __complete (commandline -opc)[2..-1] "$current" 2>/dev/null </dev/null)
  if not set -q found[1]
    set -l option (string match -r -- '^--[^=]+=' "$current")
    set found "$option"(__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$current"))
  end
  string join -- \\n $found
end
complete -c dsh -f -k -a '(__dsh_complete)'`,
};

export const printScript = ([shell]: string[]): Promise<void> =>
  printOutput(SCRIPTS[shell as keyof typeof SCRIPTS]);

const optionsOf = (command: Command | null): Option[] =>
  command ? [...command.createHelp().visibleOptions(command), ...optionsOf(command.parent)] : [];

const findOption = (command: Command, word: string) =>
  optionsOf(command).find(({ long, short }) => word === long || word === short);

/** Where the finished words lead: the command, its count of arguments, and the option that awaits a value. */
function follow(program: Command, words: readonly string[]) {
  let [command, position] = [program, 0];
  let awaiting: Option | undefined;
  let cwd: string | undefined;
  for (const word of words) {
    // bash makes three words of --name=value.
    if (awaiting && word === '=') continue;
    if (awaiting && (awaiting.required || !word.startsWith('-'))) {
      if (awaiting.long === '--cwd') cwd = word;
      awaiting = undefined;
    } else if (word.startsWith('-')) {
      const option = findOption(command, word);
      awaiting = option?.required || option?.optional ? option : undefined;
    } else {
      const sub = position === 0 ? command.commands.find((each) => each.name() === word) : undefined;
      if (sub) command = sub;
      else position++;
    }
  }
  return { command, position, awaiting, cwd };
}

async function candidatesFor(program: Command, before: string[], current: string): Promise<Candidate[]> {
  if (before.includes('--')) return [];
  const { command, position, awaiting, cwd } = follow(program, before);
  const values = async (key = '', choices?: string[]) => (choices ? plain(choices) : valuesOf(key, cwd));
  const optionValues = (option?: Option) => values(option?.long, option?.argChoices);

  if (awaiting && (awaiting.required || !current.startsWith('-'))) return optionValues(awaiting);
  const attached = /^(--[\w-]+)=/.exec(current)?.[1];
  if (attached) {
    const found = await optionValues(findOption(command, attached));
    return found.map(({ value, about }) => ({ value: `${attached}=${value}`, about }));
  }
  if (current.startsWith('-'))
    return optionsOf(command).map(({ long = '', description }) => ({ value: long, about: description }));
  if (position === 0 && command.commands.length > 0)
    return command.commands.map((sub) => ({ value: sub.name(), about: sub.description() }));
  const { registeredArguments: declared } = command;
  const argument = declared[position] ?? declared.find(({ variadic }) => variadic);
  return values(argument?.name(), argument?.argChoices);
}

/** `words` follow `dsh` and end with the one being typed. Prints a value and its description on each line. */
export async function complete(program: Command, words: string[]): Promise<number> {
  const current = words.at(-1)?.replace(/^=$/, '') ?? '';
  const matching = (await candidatesFor(program, words.slice(0, -1), current))
    .filter(({ value }) => value.startsWith(current) && value === oneLine(value))
    .map(({ value, about = '' }) => [value, `${value}\t${oneLine(about)}\n`] as const);
  if (matching.length > 0) await printOutput([...new Map(matching).values()].join(''));
  return 0;
}
