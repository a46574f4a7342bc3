// The full-screen reader. It takes every key while it is open, so none can reach a waiting question.
import { setImmediate as yieldToKeys } from 'node:timers/promises';
import { messageOf } from '../../util/errors.ts';
import { plural } from '../../util/text.ts';
import { oneLine } from '../../view/inert.ts';
import { glyphs, own } from '../../view/wording.ts';
import { QUESTION_WAITS } from '../hint.ts';
import { Dialog } from '../input/dialog.ts';
import { LineField } from '../input/editor.ts';
import type { Key } from '../input/keys.ts';
import { fieldText } from '../text/field.ts';
import { graphemes } from '../text/graphemes.ts';
import { clip, keyRows, type Pen } from '../text/rows.ts';
import type { Book } from './book.ts';
import { withMatches } from './matches.ts';
import { Sheet, type Row, type SearchStart } from './sheet.ts';

const CLOSERS = ['q', 'escape', 'ctrl+c', 'ctrl+o'];
const ROW_STEPS: Record<string, number> = { up: -1, k: -1, down: 1, j: 1, enter: 1 };
const WINDOW_STEPS: Record<string, number> = { pageup: -1, b: -1, u: -0.5, d: 0.5, pagedown: 1, ' ': 1 };
const SYNONYMS: Record<string, string> = { 'ctrl+b': 'b', 'ctrl+u': 'u', 'ctrl+d': 'd', 'ctrl+f': ' ' };

export class Pager extends Dialog<never> {
  /** For the draft. */
  readonly comments: string[] = [];
  readonly #title: string;
  readonly #book: Book;
  #pen: Pen;
  #height = 1;
  #sheet?: Sheet;
  #shown: { rows: Row[]; focus: number } = { rows: [], focus: 0 };
  /** Keys act in order, and some must wait for a page to load. */
  #work: Promise<unknown> = Promise.resolve();
  #query = '';
  #note = '';
  #pendingComments = 0;

  constructor(title: string, book: Book, pen: Pen) {
    super();
    this.#title = own(oneLine(title));
    this.#book = book;
    this.#pen = pen;
    this.#then(() => this.#load());
  }

  /** One read may hold several keys. */
  override press(key: Key): Key[] {
    const keys = key.name === 'text' ? graphemes(key.text ?? '').map((text) => ({ ...key, text })) : [key];
    for (const each of keys) if (this.isOpen) super.press(each);
    this.onChange();
    return [];
  }

  protected take(key: Key): Key[] {
    const name = (key.name === 'text' && key.text) || key.name;
    this.#note = '';
    // A comment may still wait for the keys before it.
    if (CLOSERS.includes(name) && this.#pendingComments > 0) this.#then(() => this.close());
    else if (CLOSERS.includes(name)) this.close();
    else if (name === '/') this.#ask('Search', (query) => this.#searchFor(query));
    else if (name === 'c' && this.#book.takesComments) this.#ask('Comment', (text) => this.#comment(text));
    else this.#then(() => this.#move(name));
    return [];
  }

  /** At most `height` rows, at once. What is still being laid out follows through `onChange`. */
  rows(pen: Pen, height: number, isAwaited: boolean): string[] {
    const { theme, columns } = pen;
    const { after, rows: list = [] } = this.#book.head?.(pen, height) ?? {};
    const title = [theme.strong(this.#title), after ?? this.#progress(pen)].filter(Boolean);
    const head = [title.join(theme.muted(glyphs(' · '))), ...list, theme.muted(glyphs('─').repeat(columns))];
    const foot = [
      isAwaited ? theme.warning(`? ${own(QUESTION_WAITS)}`) : theme.muted(own(this.#note)),
      ...this.#keyRows(pen),
    ];
    const room = Math.max(1, height - head.length - foot.length);
    if (room !== this.#height || columns !== this.#pen.columns || theme !== this.#pen.theme) {
      [this.#height, this.#pen] = [room, pen];
      this.#then(() => this.#sheet?.usePen(pen));
    }
    const { rows, focus } = this.#shown;
    const body = Array.from({ length: room }, (_, index) => {
      const text = withMatches(rows[index]?.text ?? '', this.#query, theme.match);
      return index === focus && rows[index]?.origin && this.#book.takesComments
        ? theme.accent(glyphs('▸')) + text.slice(1)
        : text;
    });
    if (!this.#sheet) body[0] = theme.muted(own('Loading…'));
    return [...head, ...body, ...foot].map((row) => clip(row, columns));
  }

  #progress({ theme }: Pen): string | undefined {
    const { stop = 0, stops = 0 } = this.#sheet?.progress ?? {};
    const { stopName } = this.#book;
    return stopName && stop > 0 ? theme.muted(`${own(stopName)} ${own(`${stop} of ${stops}`)}`) : undefined;
  }

  #keyRows(pen: Pen): string[] {
    if (this.writing) return [fieldText(this.writing.field, pen)];
    const { keys = ['↑↓ scroll'], stopName, takesComments } = this.#book;
    const parts = [
      ...keys,
      ...(stopName ? [`[ ] ${own(stopName)}`] : []),
      this.#query ? '/ search, n N again' : '/ search',
      ...(takesComments ? ['c comment in draft'] : []),
      'q close',
    ];
    return keyRows(parts, pen);
  }

  #ask(label: string, use: (text: string) => void): void {
    const onEnd = (text?: string) => text !== undefined && use(text.trim());
    this.writing = { purpose: label, field: new LineField(label), onEnd };
  }

  #searchFor(query: string): void {
    this.#query = query;
    this.#then(() => this.#search(this.#book.startsAtEnd ? -1 : 1, 'focus'));
  }

  #comment(text: string): void {
    if (!text) return;
    this.#pendingComments++;
    this.#then(() => {
      const { rows, focus } = this.#shown;
      const origin = rows.slice(focus).find((row) => row.origin)?.origin;
      this.#pendingComments--;
      this.comments.push(origin ? `${origin}: ${text}` : text);
      this.#note = `${plural(this.comments.length, 'comment')} for the draft`;
    });
  }

  async #load(): Promise<void> {
    this.#sheet = undefined;
    this.#shown = { rows: [], focus: 0 };
    const sheet = new Sheet(await this.#book.sections(), this.#pen);
    if (this.#book.startsAtEnd) await sheet.toEnd(1);
    this.#sheet = sheet;
  }

  async #move(key: string): Promise<void> {
    const sheet = this.#sheet;
    const [step, leap] = [ROW_STEPS[key], WINDOW_STEPS[SYNONYMS[key] ?? key]];
    if (this.#book.turn?.(key)) await this.#load();
    else if (step) await (this.#book.takesComments ? sheet?.moveFocus(step) : sheet?.scroll(step));
    else if (leap) await sheet?.scroll(Math.round(leap * this.#height));
    else if (key === 'g' || key === 'home') await sheet?.toEnd(-1);
    else if (key === 'G' || key === 'end') await sheet?.toEnd(1);
    else if (key === '[' || key === ']') sheet?.toStop(key === '[' ? -1 : 1);
    else if (key === 'n' || key === 'N') await this.#search(key === 'n' ? 1 : -1, 'next');
  }

  /** Goes on through the other pages, and round to where it began. */
  async #search(direction: 1 | -1, start: SearchStart): Promise<void> {
    const query = this.#query;
    if (!query || (await this.#sheet?.find(query, direction, start))) return;
    const { pageCount = 0 } = this.#book;
    if (pageCount < 2 && (await this.#sheet?.find(query, direction, 'edge'))) return;
    for (let turned = 0; pageCount > 1 && turned < pageCount && this.isOpen; turned++) {
      this.#book.turn?.(direction < 0 ? 'left' : 'right');
      const sheet = new Sheet(await this.#book.sections(), this.#pen);
      if (await sheet.find(query, direction, 'edge')) return void (this.#sheet = sheet);
      await yieldToKeys();
    }
    this.#note = `No match for "${query}"`;
  }

  #then(step: () => unknown): void {
    const run = async () => {
      await step();
      this.#shown = (await this.#sheet?.window(this.#height)) ?? this.#shown;
    };
    this.#work = this.#work
      .then(run)
      .catch((error: unknown) => (this.#note = oneLine(messageOf(error))))
      .finally(() => this.onChange());
  }
}
