// A long text in sections, of which only those in view are ever drawn.
import { stripVTControlCharacters as unstyled } from 'node:util';
import { orNothing } from '../../util/errors.ts';
import { failureRows } from '../text/items.ts';
import type { Pen } from '../text/rows.ts';

export interface Row {
  text: string;
  /** Where it is from, such as `src/cart.js:5`. */
  origin?: string;
}

export interface Section {
  /** `[` and `]` stop here. */
  isStop?: boolean;
  /** An empty row comes before it. */
  hasGap?: boolean;
  /** Its words, which are far cheaper to search than its rows. */
  source(): string;
  render(pen: Pen): Promise<readonly (Row | string)[]> | readonly (Row | string)[];
}

interface Place {
  section: number;
  row: number;
}

/** The first row that a search looks at: the focus, the one after it, or the first in its direction. */
export type SearchStart = 'focus' | 'next' | 'edge';

const KEPT_SECTIONS = 300;

/** Wrapping moves spaces, and Markdown loses its marks, so a search ignores both. */
const squeezed = (text: string) => text.toLowerCase().replace(/[\s*`]+/g, '');

const compare = (a: Place, b: Place) => a.section - b.section || a.row - b.row;

/** The rows in which a match starts. It may go on in the next. */
function matchingRows(rows: readonly Row[], wanted: string): number[] {
  const texts = rows.map(({ text }) => squeezed(unstyled(text)));
  return texts.flatMap((text, row) => {
    const at = (text + (texts[row + 1] ?? '')).indexOf(wanted);
    return at >= 0 && at < text.length ? [row] : [];
  });
}

export class Sheet {
  readonly #sections: readonly Section[];
  readonly #drawn = new Map<number, readonly Row[]>();
  #pen: Pen;
  #top: Place = { section: 0, row: 0 };
  /** Where jumps and searches go on from. It is always in view. */
  #focus = this.#top;

  constructor(sections: readonly Section[], pen: Pen) {
    this.#sections = sections;
    this.#pen = pen;
  }

  /** Which of the stops the focus is at or after. */
  get progress(): { stop: number; stops: number } {
    const count = (sections: readonly Section[]) => sections.filter(({ isStop }) => isStop).length;
    return { stop: count(this.#sections.slice(0, this.#focus.section + 1)), stops: count(this.#sections) };
  }

  async usePen(pen: Pen): Promise<void> {
    if (pen.columns === this.#pen.columns && pen.theme === this.#pen.theme) return;
    this.#pen = pen;
    this.#drawn.clear();
    const { section, row } = this.#focus;
    this.#top = this.#focus = { section, row: Math.min(row, (await this.#rows(section)).length - 1) };
  }

  async scroll(distance: number): Promise<void> {
    this.#top = this.#focus = await this.#step(this.#top, distance);
  }

  async moveFocus(distance: number): Promise<void> {
    this.#focus = await this.#step(this.#focus, distance);
  }

  async toEnd(direction: 1 | -1): Promise<void> {
    const section = direction < 0 ? 0 : Math.max(0, this.#sections.length - 1);
    this.#top = this.#focus = { section, row: direction < 0 ? 0 : (await this.#rows(section)).length - 1 };
  }

  toStop(direction: 1 | -1): void {
    const stops = this.#sections.flatMap(({ isStop, hasGap }, section) =>
      isStop ? { section, row: Number(hasGap ?? false) } : [],
    );
    this.#jump(stops, direction);
  }

  /** Goes to the nearest match in that direction. Says whether there is one. */
  async find(query: string, direction: 1 | -1, start: SearchStart = 'focus'): Promise<boolean> {
    const wanted = squeezed(query);
    const edge = direction < 0 ? this.#sections.length - 1 : 0;
    const lead = { focus: 0, next: 1, edge: -Infinity }[start];
    let section = start === 'edge' ? edge : this.#focus.section;
    for (; wanted && this.#sections[section]; section += direction) {
      if (!squeezed(this.#sourceOf(section)).includes(wanted)) continue;
      const places = matchingRows(await this.#rows(section), wanted).map((row) => ({ section, row }));
      if (this.#jump(places, direction, lead)) return true;
    }
    return false;
  }

  /** What a window of `height` shows, and which of those rows has the focus. */
  async window(height: number): Promise<{ rows: Row[]; focus: number }> {
    const earliest = await this.#step(this.#focus, 1 - height);
    const lastFull = await this.#step(await this.#step(this.#top, height - 1), 1 - height);
    const latest = compare(lastFull, this.#focus) < 0 ? lastFull : this.#focus;
    this.#top = compare(latest, earliest) < 0 ? earliest : latest;
    const rows: Row[] = [];
    let focus = 0;
    let { section, row } = this.#top;
    for (; rows.length < height && this.#sections[section]; section++, row = 0) {
      if (section === this.#focus.section) focus = rows.length + this.#focus.row - row;
      rows.push(...(await this.#rows(section)).slice(row, row + height - rows.length));
    }
    return { rows, focus };
  }

  /** Takes the nearest of the places that are at least `lead` ahead of the focus. */
  #jump(places: readonly Place[], direction: 1 | -1, lead = 1): boolean {
    const ahead = places.filter((place) => direction * compare(place, this.#focus) >= lead);
    const nearest = ahead.at(direction < 0 ? -1 : 0);
    if (nearest) this.#top = this.#focus = nearest;
    return nearest !== undefined;
  }

  async #step({ section, row }: Place, distance: number): Promise<Place> {
    row += distance;
    while (row < 0 && section > 0) row += (await this.#rows(--section)).length;
    for (;;) {
      const { length } = await this.#rows(section);
      if (row < length || section >= this.#sections.length - 1)
        return { section, row: Math.max(0, Math.min(row, length - 1)) };
      row -= length;
      section++;
    }
  }

  #sourceOf(section: number): string {
    // Its rows say what is wrong with it.
    return orNothing(() => this.#sections[section]?.source()) ?? '';
  }

  /** Never empty, so that every place is a row. */
  async #rows(index: number): Promise<readonly Row[]> {
    const known = this.#drawn.get(index);
    if (known) return known;
    const section = this.#sections[index];
    const render = async () => (await section?.render(this.#pen)) ?? [];
    const own = await render().catch((error: unknown) => failureRows(error, this.#pen));
    const rows = [...(section?.hasGap || own.length === 0 ? [''] : []), ...own].map((row) =>
      typeof row === 'string' ? { text: row } : row,
    );
    if (this.#drawn.size > KEPT_SECTIONS) this.#drawn.clear();
    this.#drawn.set(index, rows);
    return rows;
  }
}
