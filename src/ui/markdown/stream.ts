// Markdown that settles while it streams: block by block, lists item by item, and code line by line.
// Only whole lines decide where a block ends, so the result cannot depend on how the text was cut into pieces.
// Each block is parsed once, which keeps the cost of a reply linear.
import { inert } from '../../view/inert.ts';
import type { Pen } from '../text/rows.ts';
import { loadSyntax, paintCode, type Syntax } from '../text/syntax.ts';
import { languageOf, renderBlock } from './blocks.ts';

interface Fence {
  marker: string;
  indent: number;
  syntax: Syntax;
}

const FENCE = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const LIST_ITEM = /^ {0,3}(?:[-*+]|\d{1,9}[.)])[ \t]/;
const HEADING = /^#{1,6}[ \t]/;
/** Lines that may change the meaning of those before them: a heading's underline, and a table's rows. */
const REACHES_BACK = /^[=-]+\s*$|\|/;
const LONG_PARAGRAPH = 8;
/** How much of an unfinished block is drawn, which is more than a window shows. */
const PREVIEW = { head: 2, lines: 60, characters: 8000 };

export class MarkdownStream {
  #partial = '';
  #block: string[] = [];
  #fence?: Fence;
  /** Empty lines since the last line of text. */
  #blanks = 0;
  #needsGap = false;
  #hasOutput = false;

  /** Gives the rows that are now final. Those of code may be wider than the window. */
  async push(text: string, pen: Pen): Promise<string[]> {
    const lines = text.split('\n');
    lines[0] = this.#partial + (lines[0] ?? '');
    this.#partial = lines.pop() ?? '';
    const rows: string[][] = [];
    for (const line of lines) rows.push(await this.#take(inert(line), pen));
    return rows.flat();
  }

  async end(pen: Pen): Promise<string[]> {
    const last = this.#partial ? await this.push('\n', pen) : [];
    return [...last, ...(await this.#settle(pen))];
  }

  /** How the unfinished rest would look if the text ended here. */
  preview(pen: Pen): Promise<string[]> {
    const copy = new MarkdownStream();
    const { head, lines, characters } = PREVIEW;
    // Half a fence would show as text for a moment.
    copy.#partial = /^\s*[`~]+$/.test(this.#partial) ? '' : this.#partial.slice(-characters);
    copy.#block = this.#block.toSpliced(head, this.#block.length - lines);
    copy.#fence = this.#fence && { ...this.#fence };
    copy.#blanks = this.#blanks;
    copy.#needsGap = this.#needsGap;
    copy.#hasOutput = this.#hasOutput;
    return copy.end(pen);
  }

  async #take(line: string, pen: Pen): Promise<string[]> {
    if (this.#fence) return [this.#codeRow(this.#fence, line, pen)];
    if (!line.trim()) {
      this.#blanks++;
      return [];
    }
    const [, indent = '', marker, info] = FENCE.exec(line) ?? [];
    const opensFence = marker !== undefined && !(indent && this.#isInList());
    const startsBlock = opensFence || this.#startsBlock(line);
    const rows = startsBlock ? await this.#settle(pen) : [];
    if (this.#blanks > 0 && startsBlock) this.#needsGap = true;
    else for (let blank = 0; blank < this.#blanks; blank++) this.#block.push('');
    this.#blanks = 0;
    if (!opensFence) {
      this.#block.push(line);
      return rows;
    }
    this.#fence = { marker, indent: indent.length, syntax: await loadSyntax(languageOf(info)) };
    return [...rows, ...this.#emit([pen.theme.muted(line.trim())])];
  }

  #isInList(): boolean {
    return this.#block.some((line) => LIST_ITEM.test(line));
  }

  #startsBlock(line: string): boolean {
    const [first] = this.#block;
    if (first === undefined) return true;
    if (/^\s/.test(line)) return false;
    if (this.#blanks > 0 || HEADING.test(line) || HEADING.test(first)) return true;
    if (LIST_ITEM.test(line)) return !line.includes('|') || LIST_ITEM.test(first);
    return this.#block.length >= LONG_PARAGRAPH && !REACHES_BACK.test(line);
  }

  #codeRow(fence: Fence, line: string, { theme }: Pen): string {
    const closer = /^ {0,3}(`+|~+)\s*$/.exec(line)?.[1];
    if (closer?.startsWith(fence.marker)) {
      this.#fence = undefined;
      return theme.muted(closer);
    }
    const { spans, next } = fence.syntax(line.slice(Math.min(fence.indent, line.search(/[^ ]|$/))));
    fence.syntax = next;
    return paintCode(spans, theme);
  }

  async #settle(pen: Pen): Promise<string[]> {
    const block = this.#block;
    this.#block = [];
    return block.length > 0 ? this.#emit(await renderBlock(block, pen)) : [];
  }

  #emit(rows: string[]): string[] {
    const gap = this.#needsGap && this.#hasOutput ? [''] : [];
    this.#needsGap = false;
    this.#hasOutput = true;
    return [...gap, ...rows];
  }
}

export async function renderMarkdown(text: string, pen: Pen): Promise<string[]> {
  const markdown = new MarkdownStream();
  return [...(await markdown.push(text, pen)), ...(await markdown.end(pen))];
}

const SAMPLE = '# A\n\nSome **bold**, *slanted* and `quoted`\nwords.\n\n- One\n- Two\n\n```diff\n+ a\n```\n';

/** The highlighter loads, and the parsers' patterns compile, on first use. */
export const warmUp = (pen: Pen): Promise<unknown> => renderMarkdown(SAMPLE, pen);
