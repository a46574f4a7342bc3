// How the patterns of rules fit words and targets. Commands and their patterns are both read as bash.
import { forEachChild, parse } from 'unbash';
import type { Assignment, Command, SyntaxNode, Word as BashWord, WordPart } from 'unbash';
import type { Escalation } from '../../../contracts/sandbox.ts';
import { coversPort, hostOf, parseHostPattern } from '../../../util/hosts.ts';

export interface Word {
  /** Without its quotes if the word is fixed, and otherwise as it was written. */
  text: string;
  /** The shell passes it on as this one word, whatever variables and files there are. */
  isFixed: boolean;
  isAssignment: boolean;
}

/** Starts a pattern that stands for one whole command, character for character. */
export const EXACTLY = 'exactly: ';

export const exactText = (pattern: string): string | undefined =>
  pattern.startsWith(EXACTLY) ? pattern.slice(EXACTLY.length) : undefined;

export function nodesOf(script: string): SyntaxNode[] {
  const nodes: SyntaxNode[] = [parse(script)];
  for (const node of nodes) forEachChild(node, (child) => nodes.push(child));
  return nodes;
}

function isFixedPart(part: WordPart, inPattern: boolean): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every((child) => child.type === 'Literal');
  if (part.type === 'Glob') return inPattern && part.kind === 'star';
  return part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted';
}

/** In a pattern, `*` is dsh's wildcard rather than the shell's, and so leaves the word fixed. */
export function toWord(node: BashWord | Assignment, inPattern = false): Word {
  if (node.type === 'Word') {
    const isFixed =
      !node.text.startsWith('~') && (node.parts ?? []).every((part) => isFixedPart(part, inPattern));
    return { text: isFixed ? node.value : node.text, isFixed, isAssignment: false };
  }
  const value = node.value.type === 'Word' && !node.index && !node.append && toWord(node.value, inPattern);
  const isFixed = value && value.isFixed;
  return { text: isFixed ? `${node.name}=${value.text}` : node.text, isFixed, isAssignment: true };
}

/** The program and its arguments. */
export const wordsOf = ({ name, args }: Command, inPattern = false): Word[] =>
  name ? [name, ...args].map((node) => toWord(node, inPattern)) : [];

export const programName = ({ text }: Word): string => text.slice(text.lastIndexOf('/') + 1);

/** Whether `items` fit `pattern`, in which a star stands for any run of items. Never exponential. */
export function fitsSequence<Piece, Item>(
  pattern: readonly Piece[],
  items: readonly Item[],
  isStar: (piece: Piece) => boolean,
  fits: (piece: Piece, item: Item) => boolean,
): boolean {
  let [at, star, resumeAt] = [0, -1, 0];
  for (let index = 0; index < items.length;) {
    const piece = pattern[at];
    if (piece !== undefined && isStar(piece)) [star, at, resumeAt] = [at, at + 1, index];
    else if (piece !== undefined && fits(piece, items[index] as Item)) [at, index] = [at + 1, index + 1];
    else if (star >= 0) [at, index] = [star + 1, ++resumeAt];
    else return false;
  }
  return pattern.slice(at).every(isStar);
}

export const fitsText = (pattern: string, text: string): boolean =>
  pattern.includes('*')
    ? fitsSequence(pattern.split(''), text.split(''), (char) => char === '*', Object.is)
    : pattern === text;

/** Rules are about whole hosts. So one that goes on with a path allows nothing, and denies all of its host. */
export function fitsTarget(
  text: string,
  { target = '', url }: Pick<Escalation, 'target' | 'url'>,
  as: 'allow' | 'deny',
): boolean {
  if (url === undefined) return fitsText(text.toLowerCase(), target.toLowerCase());
  const [pattern, parsed] = [parseHostPattern(text), new URL(url)];
  return (
    fitsText(pattern.host, hostOf(parsed)) &&
    coversPort(pattern, parsed) &&
    (as === 'deny' || !pattern.hasPath)
  );
}
