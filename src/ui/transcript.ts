// Follows a view, and divides it into rows that are final and rows that still move.
import type { CardBody } from '../contracts/card.ts';
import type { Work } from '../contracts/work.ts';
import { bodyLines } from '../view/bodies.ts';
import { describe, headline, needsGap } from '../view/describe.ts';
import { clock, dotted } from '../view/figures.ts';
import { itemsSince, type View } from '../view/fold.ts';
import { inert, oneLine } from '../view/inert.ts';
import type { Item, Speech } from '../view/items.ts';
import { clipped, INDENT, line, ownSpan, span } from '../view/line.ts';
import { manner } from '../view/wording.ts';
import { workLines } from '../view/work.ts';
import type { MarkdownStream } from './markdown/stream.ts';
import { failureRows, renderItem } from './text/items.ts';
import { hang, rowsOf, wrapExactly, wrapWords, type Pen } from './text/rows.ts';

/** Something for the scrollback that is not in the log, such as help. */
export interface Printout {
  kind: 'printout';
  /** No empty row parts it from a printout or a summary before it. */
  isSequel?: boolean;
  render(pen: Pen): string[] | Promise<string[]>;
}

export type Entry = Item | Printout;

export const FRAME_MS = 80;
const HINT_AFTER_MS = 2000;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const ASCII_SPINNER = '|/-\\';
const THOUGHT = { rows: 3, characters: 2000 };

function spinnerAt(now: number) {
  const frames = manner.isAscii ? ASCII_SPINNER : SPINNER;
  return span(`${frames.charAt((now / FRAME_MS) % frames.length)} `, 'accent');
}

/** A document or a command's report, rather than one of a run of actions. */
const isProse = (entry: Entry) =>
  entry.kind === 'notice'
    ? entry.level === 'info' && entry.text.includes('\n')
    : entry.kind === 'card' && entry.card.body?.kind === 'markdown';

export class Transcript {
  /** What the user can do about the files that a turn has changed, or about a command that is running. */
  hints: (occasion: 'hintAfterChanges' | 'hintWhileRunning') => string[] = () => [];
  /** Shown in place of the moving rows, and never printed. */
  sample?: Item;
  /** Messages that stay on screen as they were typed, and so are not printed again. */
  readonly typed: string[] = [];
  #view?: View;
  #seen = 0;
  #previous?: Entry;
  readonly #queue: Entry[] = [];
  readonly #progress = new Map<string, CardBody>();
  readonly #replies = new WeakMap<Speech, { markdown: MarkdownStream; offset: number }>();

  /** Goes on with another session, starting with the turns that its view has kept. */
  follow(view: View): void {
    this.collect();
    this.#view = view;
    this.#seen = view.count - view.items.length;
    this.collect();
  }

  /** Takes what the view has finished, before the view forgets it. */
  collect(): void {
    if (!this.#view) return;
    this.#queue.push(...itemsSince(this.#view, this.#seen));
    this.#seen = this.#view.count;
    for (const callId of this.#progress.keys())
      if (!this.#view.running.has(callId)) this.#progress.delete(callId);
  }

  /** Goes ahead of whatever has been waiting for the first frame. */
  begin(entry: Entry): void {
    this.#queue.unshift(entry);
  }

  add(entry: Entry): void {
    this.collect();
    this.#queue.push(entry);
  }

  showProgress(callId: string, body: CardBody): void {
    this.#progress.set(callId, body);
  }

  /** The rows that have become final since the last call. Calls must not overlap. */
  async settle(pen: Pen): Promise<string[]> {
    const parts: string[][] = [];
    this.collect();
    for (let entry; (entry = this.#queue.shift());) {
      const rows = await this.#render(entry, pen).catch((error: unknown) => failureRows(error, pen));
      parts.push(this.#place(entry, rows));
    }
    const speech = this.#view?.speech;
    if (speech?.kind === 'text') parts.push(this.#place(speech, await this.#feed(speech, pen)));
    return parts.flat();
  }

  /** The rows that still move. Each fits the window. */
  async tail(pen: Pen, now: number, work: readonly Work[] = []): Promise<string[]> {
    if (this.sample) return ['', ...(await renderItem(this.sample, pen))];
    const { speech } = this.#view ?? {};
    const reply = speech && this.#replies.get(speech);
    if (reply) {
      const rows = (await reply.markdown.preview(pen)).flatMap((row) => wrapExactly(row, pen.columns));
      const beside = rowsOf(workLines(work, spinnerAt(now), now), pen);
      return [...this.#spaced(speech, rows), ...(beside.length > 0 ? ['', ...beside] : [])];
    }
    try {
      return this.#spaced({ kind: 'looks', cards: [] }, this.#actionRows(pen, now, work));
    } catch (error) {
      return failureRows(error, pen);
    }
  }

  #actionRows(pen: Pen, now: number, work: readonly Work[]): string[] {
    if (!this.#view) return [];
    const { looks, speech, running } = this.#view;
    const { muted } = pen.theme;
    const spinner = spinnerAt(now);
    const replaced = new Set(work.map(({ callId }) => callId));
    const calls = [...running].flatMap(([callId, { card, startedAt }]) => {
      if (replaced.has(callId)) return [];
      const body = this.#progress.get(callId);
      const ms = now - startedAt;
      const head = headline(spinner, { ...card, body }, ms >= 1000 ? clock(ms) : '');
      const hints = !card.verb && ms >= HINT_AFTER_MS ? this.hints('hintWhileRunning') : [];
      const spans = [...head.spans, ...hints.map((hint) => ownSpan(` · ${oneLine(hint)}`, 'muted'))];
      return [clipped(head.gutter, ...spans), ...(body ? bodyLines(body, 'running') : [])];
    });
    const thought = speech?.kind === 'reasoning' ? inert(speech.text.slice(-THOUGHT.characters)) : '';
    const thoughtRows = wrapWords(thought, pen.columns - 2)
      .filter(Boolean)
      .slice(-THOUGHT.rows)
      .map((row) => muted(row));
    return [
      ...(looks.length > 0 ? rowsOf(describe({ kind: 'looks', cards: looks }), pen) : []),
      ...hang(muted('~ '), thoughtRows),
      ...rowsOf([...calls, ...workLines(work, spinner, now)], pen),
    ];
  }

  async #render(entry: Entry, pen: Pen): Promise<string[]> {
    if (entry.kind === 'printout') return entry.render(pen);
    if (entry.kind === 'user' && this.#wasTyped(entry.folded ?? entry.text)) return [];
    if (entry.kind === 'summary' && entry.tally.files.size > 0) {
      const hint = oneLine(dotted(...this.hints('hintAfterChanges')));
      return rowsOf([...describe(entry), ...(hint ? [line(INDENT, ownSpan(hint, 'muted'))] : [])], pen);
    }
    if (entry.kind !== 'text') return renderItem(entry, pen);
    const rows = await this.#feed(entry, pen);
    return [...rows, ...((await this.#replies.get(entry)?.markdown.end(pen)) ?? [])];
  }

  #wasTyped(message: string): boolean {
    const index = this.typed.findIndex((text) => text.replace(/\s/g, '') === message.replace(/\s/g, ''));
    this.typed.splice(0, index + 1);
    return index >= 0;
  }

  async #feed(speech: Speech, pen: Pen): Promise<string[]> {
    let reply = this.#replies.get(speech);
    if (!reply) {
      const { MarkdownStream } = await import('./markdown/stream.ts');
      this.#replies.set(speech, (reply = { markdown: new MarkdownStream(), offset: 0 }));
    }
    const fresh = speech.text.slice(reply.offset);
    reply.offset += fresh.length;
    return reply.markdown.push(fresh, pen);
  }

  #place(entry: Entry, rows: string[]): string[] {
    const spaced = this.#spaced(entry, rows);
    if (rows.length > 0) this.#previous = entry;
    return spaced;
  }

  #spaced(entry: Entry, rows: string[]): string[] {
    const previous = this.#previous;
    if (!previous || previous === entry || !rows[0]) return rows;
    const canHaveSequel = previous.kind === 'printout' || previous.kind === 'summary';
    if (canHaveSequel && entry.kind === 'printout' && entry.isSequel) return rows;
    const isApart =
      previous.kind === 'printout' || entry.kind === 'printout' || needsGap(previous.kind, entry.kind);
    return isApart || isProse(previous) || isProse(entry) ? ['', ...rows] : rows;
  }
}
