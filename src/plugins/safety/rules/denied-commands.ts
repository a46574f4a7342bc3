// Whether a command does what a deny pattern names. It looks through the usual disguises, and would sooner
// block too much than too little.
import { parse, type Redirection, type SyntaxNode } from 'unbash';
import { SHELLS, WRAPPERS } from './programs.ts';
import { exactText, fitsText, nodesOf, programName, type Word, wordsOf } from './words.ts';

interface Invocation {
  words: readonly Word[];
  /** The program that matters may be any of the words. */
  isWrapped: boolean;
}

/** What a command visibly runs and touches, in the scripts that it hands to other shells too. */
interface Survey {
  command: string;
  invocations: Invocation[];
  /** Arguments and input files, any of which may be a path. */
  mentioned: string[];
  redirectedTo: string[];
}

const MAX_SHELL_DEPTH = 8;
/** Scripts within scripts are parsed once for each shell around them, which would grow exponentially. */
const MAX_PARSED_CHARACTERS = 500_000;
/** Trying each word that may be the program takes quadratic time. */
const MOST_PROGRAMS = 100;

function wraps([program, ...args]: readonly Word[]): boolean {
  const name = program ? programName(program) : '';
  if (name === 'command' && /^-[vV]$/.test(args[0]?.text ?? '')) return false;
  if (name === 'find') return args.some(({ text }) => /^-(?:exec|ok)/.test(text));
  return WRAPPERS.has(name) || SHELLS.has(name);
}

const readsShellText = ({ words, isWrapped }: Invocation): boolean =>
  isWrapped && words.some((word) => SHELLS.has(programName(word)) || word.text === '-S');

const inputText = (redirect: Redirection): string | undefined =>
  redirect.type === 'HereDoc'
    ? redirect.body.text
    : redirect.type === 'HereString'
      ? redirect.target?.value
      : undefined;

/** For text that cannot be parsed: any word of it may start a command. */
const looseInvocation = (script: string): Invocation => ({
  words: script
    .replace(/['"\\]/g, '')
    .split(/[\s;&|()`]+/)
    .map((text) => ({ text, isFixed: true, isAssignment: false })),
  isWrapped: true,
});

const isBroken = (node: SyntaxNode) => node.type === 'Script' && Boolean(node.errors?.length);

function addScript(survey: Survey, script: string, depth: number, budget: { left: number }): void {
  if (depth > 0 && (budget.left -= script.length) < 0) return;
  const nodes = depth > MAX_SHELL_DEPTH ? undefined : nodesOf(script);
  if (!nodes || nodes.some(isBroken)) survey.invocations.push(looseInvocation(script));
  for (const node of nodes ?? []) {
    if (node.type === 'Redirect' && node.target)
      survey[node.operator === '<' ? 'mentioned' : 'redirectedTo'].push(node.target.value);
    if (node.type !== 'Command') continue;
    const words = wordsOf(node);
    const invocation = { words, isWrapped: wraps(words) };
    survey.invocations.push(invocation);
    for (const { text } of words.slice(1)) survey.mentioned.push(text);
    if (!readsShellText(invocation)) continue;
    const args = node.args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text));
    for (const text of [...args, ...node.redirects.map(inputText)])
      if (text) addScript(survey, text, depth + 1, budget);
  }
}

export function surveyCommand(command: string): Survey {
  const survey: Survey = { command, invocations: [], mentioned: [], redirectedTo: [] };
  const budget = { left: MAX_PARSED_CHARACTERS };
  addScript(survey, command, 0, budget);
  if (budget.left < 0) survey.invocations.push(looseInvocation(command));
  return survey;
}

const isOption = (text: string) => text.length > 1 && text.startsWith('-');
const isCluster = (text: string) => /^-[a-z]+$/i.test(text);

/** An option counts wherever it stands, and `-rf` is also `-fr` and `-r -f`. */
function hasOption(option: string, args: readonly string[]): boolean {
  if (args.some((arg) => fitsText(option, arg) || arg.startsWith(`${option}=`))) return true;
  const letters = args.filter(isCluster).join('');
  return isCluster(option) && option.split('').every((letter) => letters.includes(letter));
}

/** Operands count in order. Only options and their values may precede the first, as in `git -C dir push`. */
function hasOperands(pattern: readonly string[], args: readonly string[]): boolean {
  let isAnchored = true;
  let at = 0;
  for (const operand of pattern) {
    for (; operand !== '*'; at++) {
      const arg = args[at];
      if (arg === undefined) return false;
      if (fitsText(operand, arg)) break;
      if (isAnchored && !isOption(arg) && !isOption(args[at - 1] ?? '')) return false;
    }
    if (operand !== '*') at++;
    isAnchored = false;
  }
  return true;
}

function invokes([program, ...rest]: readonly Word[], { words, isWrapped }: Invocation): boolean {
  if (!program) return false;
  const wanted = rest.map(({ text }) => text);
  const operands = wanted.filter((text) => !isOption(text));
  // `$tool push` may be `git push`, but without such a clue not every `$tool` can be blocked.
  const hasClue = wanted.some((text) => text !== '*');
  const starts = (isWrapped ? words : words.slice(0, 1)).flatMap((word, index) =>
    fitsText(programName(program), programName(word)) || (index === 0 && !word.isFixed && hasClue)
      ? [index + 1]
      : [],
  );
  const isCrowded = starts.length > MOST_PROGRAMS;
  return (isCrowded ? starts.slice(0, 1) : starts).some((start) => {
    const args = words.slice(start).map(({ text }) => text);
    const hasOptions = wanted.filter(isOption).every((option) => hasOption(option, args));
    return hasOptions && hasOperands(isCrowded ? ['*', ...operands] : operands, args);
  });
}

/** A pattern with several commands, such as `curl * | sh`, needs all of them. */
export function matchesDenyPattern(pattern: string, survey: Survey): boolean {
  const exact = exactText(pattern);
  if (exact !== undefined || pattern === survey.command) return (exact ?? pattern) === survey.command;
  const wanted = nodesOf(pattern).flatMap((node) => (node.type === 'Command' ? [wordsOf(node, true)] : []));
  return (
    wanted.length > 0 && wanted.every((words) => survey.invocations.some((found) => invokes(words, found)))
  );
}

/** Why bash could not read the pattern, if it could not. */
export const patternProblem = (pattern: string): string | undefined =>
  exactText(pattern) === undefined ? parse(pattern).errors?.[0]?.message : undefined;
