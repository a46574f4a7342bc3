// The narrowest rules that would have allowed a call, and whether they are fit to be remembered.
import { homedir } from 'node:os';
import type { Host } from '../../../contracts/host.ts';
import type { Rule } from '../../../contracts/rules.ts';
import type { Escalation } from '../../../contracts/sandbox.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';
import { type Part, partsOf, uncoveredParts } from './allowed-commands.ts';
import { commandOf, type Need, patternsFor } from './needs.ts';
import { PLAIN_PROGRAMS, RUNNING_SUBCOMMANDS, runsAnything } from './programs.ts';
import { EXACTLY, exactText, programName, type Word } from './words.ts';

const isBare = (word: Word | undefined, shape: RegExp): word is Word =>
  word !== undefined && word.isFixed && !word.isAssignment && shape.test(word.text);

function prefixFor([program, subcommand]: Part): string | undefined {
  if (!isBare(program, /^\w[\w.+-]*$/) || runsAnything(program.text)) return undefined;
  if (PLAIN_PROGRAMS.has(program.text)) return `${program.text} *`;
  if (!isBare(subcommand, /^[a-z][a-z-]*$/) || RUNNING_SUBCOMMANDS.has(subcommand.text)) return undefined;
  return runsAnything(subcommand.text) ? undefined : `${program.text} ${subcommand.text} *`;
}

/** The command itself, unless as a pattern it would cover more: a `*`, or an interpreter fed by a pipe. */
function exactPattern(command: string): string {
  const interprets = (part: Part) => {
    const program = part.find((word) => !word.isAssignment);
    return program !== undefined && runsAnything(programName(program));
  };
  const hasStar = command.includes('*') || command.includes("$'");
  const isAmbiguous = hasStar || exactText(command) !== undefined || partsOf(command)?.some(interprets);
  return isAmbiguous ? EXACTLY + command : command;
}

function commandPatterns(command: string, allowed: readonly string[]): string[] {
  const prefixes = uncoveredParts(allowed, command)?.map(prefixFor);
  return prefixes?.every((prefix) => prefix !== undefined) ? [...new Set(prefixes)] : [exactPattern(command)];
}

export function suggestRules(need: Need, allowed: readonly Rule[], escalation?: Escalation): Rule[] {
  if ('path' in need || 'port' in need) return [need];
  const command = commandOf(escalation);
  if (command === undefined) return [need.kind === 'tool' ? { ...need, pattern: escalation?.target } : need];
  const patterns =
    need.kind === 'unsandboxed'
      ? [exactPattern(command)]
      : commandPatterns(command, patternsFor(need, allowed));
  return patterns.map((pattern) => ({ ...need, pattern }));
}

/** One key must never give away every command or target, a whole home or workspace, or dsh's own records. */
export function isFitToRemember(rule: Rule, host: Host): boolean {
  if (rule.kind === 'tool') return !rule.pattern?.includes('*');
  if (rule.kind === 'port') return true;
  if (!('path' in rule)) return 'pattern' in rule && /[^*\s]/.test(rule.pattern ?? '');
  const dshHome = realPath(host.home);
  const holdsTooMuch = [host.workspace, realPath(homedir()), dshHome].some((folder) =>
    isWithin(rule.path, folder),
  );
  return !holdsTooMuch && !isWithin(dshHome, rule.path);
}
