// Colours code one line at a time, so that a line can go to the scrollback before the next one exists.
import type { HLJSApi } from 'highlight.js';
import type { Theme, Token } from '../theme.ts';
import { findGrammar } from './grammars.ts';

export interface CodeSpan {
  text: string;
  token?: Token;
}

/** Reads one line. It never changes: `next` reads the line after. */
export type Syntax = (line: string) => { spans: CodeSpan[]; next: Syntax };

const LONGEST_LINE = 1000;
const CONTEXT_LINES = 8;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#x27': "'" };
const TOKENS: Record<string, Token> = {
  keyword: 'keyword',
  meta: 'keyword',
  name: 'keyword',
  string: 'string',
  regexp: 'string',
  addition: 'success',
  deletion: 'error',
  number: 'number',
  literal: 'number',
  comment: 'comment',
  title: 'function',
  section: 'function',
  type: 'type',
  built_in: 'type',
};

const plain: Syntax = (text) => ({ spans: [{ text }], next: plain });

/** The spans of the last whole line of highlight.js's HTML, and whether a comment or string goes on after it. */
function lastLineOf(html: string): { spans: CodeSpan[]; isOpen: boolean } {
  const scopes: (Token | undefined)[] = [];
  let current: CodeSpan[] = [];
  let last = { spans: current, isOpen: false };
  for (const [part, scope] of html.matchAll(/<span class="(?:hljs-)?([^" ]*)[^>]*>|<\/span>|\n|[^<\n]+/g)) {
    if (scope !== undefined) scopes.push(TOKENS[scope] ?? (scope === 'subst' ? undefined : scopes.at(-1)));
    else if (part === '</span>') scopes.pop();
    else if (part === '\n') [last, current] = [{ spans: current, isOpen: scopes.length > 0 }, []];
    else {
      const text = part.replace(/&([#\w]+);/g, (entity, name: string) => ENTITIES[name] ?? entity);
      current.push({ text, token: scopes.at(-1) });
    }
  }
  return last;
}

/** `context` is the line that opened a construct which is still open, and the latest lines inside it. */
function syntaxAfter(context: readonly string[], highlight: (code: string) => string): Syntax {
  return function read(text) {
    if (text.length > LONGEST_LINE) return { spans: [{ text }], next: read };
    const lines = [...context, text];
    const { spans, isOpen } = lastLineOf(highlight(`${lines.join('\n')}\n`));
    if (lines.length > CONTEXT_LINES) lines.splice(1, 1);
    return { spans, next: syntaxAfter(isOpen ? lines : [], highlight) };
  };
}

let library: HLJSApi | undefined;

/** `hint` is a language's name or a file's ending. An unknown one gives plain text. */
export async function loadSyntax(hint: string): Promise<Syntax> {
  const grammar = findGrammar(hint);
  if (!grammar) return plain;
  const { name: language, load } = grammar;
  const hljs = (library ??= (await import('highlight.js/lib/core')).default);
  if (!hljs.getLanguage(language)) hljs.registerLanguage(language, (await load()).default);
  return syntaxAfter([], (code) => hljs.highlight(code, { language, ignoreIllegals: true }).value);
}

export const paintCode = (spans: readonly CodeSpan[], theme: Theme): string =>
  spans.map(({ text, token }) => (token ? theme[token](text) : text)).join('');
