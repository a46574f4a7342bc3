// Whether allow patterns cover a command. Anything that is not known to be harmless counts as not covered.
import { type Command, parse, type Redirect, type SyntaxNode } from 'unbash';
import { exactText, fitsSequence, fitsText, nodesOf, toWord, type Word, wordsOf } from './words.ts';

/** One simple command: its assignments, its program and its arguments. */
export type Part = readonly Word[];

/** Syntax that runs nothing but the commands inside it, and sets no variable. */
const INERT = new Set<SyntaxNode['type']>([
  'Statement',
  'CompoundList',
  'AndOr',
  'Pipeline',
  'Time',
  'Negation',
  'Subshell',
  'BraceGroup',
  'Redirected',
  'If',
  'Elif',
  'While',
  'Word',
  'Literal',
  'SingleQuoted',
  'DoubleQuoted',
  'Glob',
  'BraceExpansion',
  'SimpleExpansion',
  'FileDescriptor',
]);

/** Joins or closes descriptors, or uses /dev/null. Any other target may be a file or a socket. */
function opensNothing({ operator, target }: Redirect): boolean {
  if (!target) return false;
  return target.text === '/dev/null' || (operator.endsWith('&') && /^(?:\d+|-)$/.test(target.text));
}

/** After `-v`, these builtins take a variable's name, in which bash runs a subscript even if it is quoted. */
function namesVariable([program, ...args]: Part): boolean {
  const mayBeOption = ({ text, isFixed }: Word) => !isFixed || text.startsWith('-v');
  return ['printf', 'test', '['].includes(program?.text ?? '') && args.some(mayBeOption);
}

function isUnderstood(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'Script':
      return !node.errors?.length;
    case 'Command':
      return !namesVariable(wordsOf(node));
    case 'Redirect':
      return opensNothing(node);
    case 'Assignment':
      return !node.index;
    case 'ParameterExpansion':
      return !node.prefix && !node.index && !node.operation;
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      return node.script !== undefined;
    default:
      return INERT.has(node.type);
  }
}

const partOf = (command: Command, inPattern = false): Part => [
  ...command.prefix.flatMap((node) => (node.type === 'Assignment' ? [toWord(node, inPattern)] : [])),
  ...wordsOf(command, inPattern),
];

/** Every simple command that `command` may run, or `undefined` if they do not tell all that it does. */
export function partsOf(command: string): Part[] | undefined {
  // Bash joins continued lines first, so a break inside a word can hide an expansion from the parser.
  if (/[^ \t]\\\n/.test(command)) return undefined;
  const nodes = nodesOf(command);
  if (!nodes.every(isUnderstood)) return undefined;
  const parts = nodes
    .sort((a, b) => a.pos - b.pos)
    .flatMap((node) => (node.type === 'Command' ? [partOf(node)] : []));
  return parts.length > 0 ? parts : undefined;
}

/** The words of a pattern that is one simple command. Any other pattern covers only its own text. */
function patternWords(pattern: string): Part | undefined {
  if (exactText(pattern) !== undefined) return undefined;
  const { commands, errors } = parse(pattern);
  const only = commands.length === 1 && !errors?.length ? commands[0]?.command : undefined;
  return only?.type === 'Command' && only.redirects.length === 0 ? partOf(only, true) : undefined;
}

const fitsWord = (pattern: Word, word: Word): boolean =>
  pattern.isFixed === word.isFixed &&
  pattern.isAssignment === word.isAssignment &&
  (word.isFixed ? fitsText(pattern.text, word.text) : pattern.text === word.text);

/** The parts that no pattern covers, or `undefined` if the command is neither understood nor named whole. */
export function uncoveredParts(patterns: readonly string[], command: string): Part[] | undefined {
  if (patterns.some((pattern) => pattern === '*' || (exactText(pattern) ?? pattern) === command)) return [];
  const allowed = patterns.map(patternWords).filter((words) => words !== undefined);
  const isCovered = (part: Part) =>
    allowed.some((words) => fitsSequence(words, part, ({ text }) => text === '*', fitsWord));
  return partsOf(command)?.filter((part) => !isCovered(part));
}

export const coversCommand = (patterns: readonly string[], command: string): boolean =>
  uncoveredParts(patterns, command)?.length === 0;
