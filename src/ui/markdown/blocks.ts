// Whole Markdown blocks as rows.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { glyphs, manner, own } from '../../view/wording.ts';
import { narrower, wrapExactly, wrapWords, type Pen } from '../text/rows.ts';
import { loadSyntax, paintCode } from '../text/syntax.ts';
import { paintInline } from './inline.ts';
import { renderTable } from './table.ts';

/** Code is never indented or wrapped, not even in a list, so that it copies cleanly. */
type Row = string | { code: string };

/** Inline parsing is quadratic on some texts, so a block with a longer line shows as it is written. */
const LONGEST_LINE = 10_000;
/** So does a larger one, in lines times its longest line: every row of a table is as wide as its head. */
const LARGEST_AREA = 400_000;
const LEAST_WIDTH = 80;
/** Nesting that leaves less room than this shows as it is written, too. */
const LEAST_COLUMNS = 8;
const RULE_WIDTH = 40;

export const languageOf = (info = ''): string => /^[\w+#]*/.exec(info.trim())?.[0] ?? '';

const asWritten = (source: string, { columns }: Pen) => wrapExactly(source.trimEnd(), columns);

async function codeRows({ text, lang = '' }: Tokens.Code, { theme }: Pen): Promise<Row[]> {
  let syntax = await loadSyntax(languageOf(lang));
  const lines = text.split('\n').map((line) => {
    const { spans, next } = syntax(line);
    syntax = next;
    return paintCode(spans, theme);
  });
  return [theme.muted(`\`\`\`${languageOf(lang)}`), ...lines, theme.muted('```')].map((code) => ({ code }));
}

async function listRows({ items, ordered, loose }: Tokens.List, pen: Pen): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { raw, task, checked, tokens } of items) {
    const bullet = ordered ? `${parseInt(raw)}. ` : task ? '' : glyphs('• ');
    const marker = task ? `${bullet}[${checked ? 'x' : ' '}] ` : bullet;
    const [first = '', ...rest] = await renderTokens(tokens, narrower(pen, marker.length));
    const indent = ' '.repeat(marker.length);
    if (loose && rows.length > 0) rows.push('');
    rows.push(...(typeof first === 'string' ? [(marker + first).trimEnd()] : [marker.trimEnd(), first]));
    for (const row of rest) rows.push(row && typeof row === 'string' ? indent + row : row);
  }
  return rows;
}

async function renderToken(token: MarkedToken, pen: Pen): Promise<Row[]> {
  const { theme, columns } = pen;
  if (columns < LEAST_COLUMNS) return asWritten(token.raw, pen);
  switch (token.type) {
    case 'space':
      return [''];
    case 'checkbox':
      return [];
    case 'heading':
      return wrapWords(theme.heading(paintInline(token.tokens, theme)), columns);
    case 'paragraph':
    case 'text':
      return wrapWords(paintInline(token.tokens ?? [token], theme), columns);
    case 'code':
      return codeRows(token, pen);
    case 'list':
      return listRows(token, pen);
    case 'table':
      return renderTable(token, pen);
    case 'hr':
      return [theme.muted(glyphs('─').repeat(Math.min(RULE_WIDTH, columns)))];
    case 'blockquote': {
      const rows = await renderTokens(token.tokens, narrower(pen, 2));
      return rows.map((row) =>
        typeof row === 'string'
          ? `${theme.muted(manner.isSpoken ? own('Quote:') : glyphs('│'))} ${row}`.trimEnd()
          : row,
      );
    }
    default:
      return asWritten(token.raw, pen);
  }
}

async function renderTokens(tokens: readonly Token[], pen: Pen): Promise<Row[]> {
  const parts: Row[][] = [];
  for (const token of tokens) parts.push(await renderToken(token as MarkedToken, pen));
  return parts.flat();
}

function lex(source: string): Token[] | undefined {
  try {
    return Lexer.lex(source);
  } catch (error) {
    // Thousands of nested quotes overflow the lexer's stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** `lines` are inert. */
export async function renderBlock(lines: readonly string[], pen: Pen): Promise<string[]> {
  const source = lines.join('\n');
  const longest = lines.reduce((most, { length }) => Math.max(most, length), LEAST_WIDTH);
  const tokens = longest > LONGEST_LINE || longest * lines.length > LARGEST_AREA ? undefined : lex(source);
  if (!tokens) return asWritten(source, pen);
  return (await renderTokens(tokens, pen)).map((row) => (typeof row === 'string' ? row : row.code));
}
