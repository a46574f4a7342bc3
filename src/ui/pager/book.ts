// What is open in the pager: one long text, or tabs of changed files.
import type { FileSet, PagerTab } from '../../contracts/pager.ts';
import { messageOf } from '../../util/errors.ts';
import { plural } from '../../util/text.ts';
import { changeSpans } from '../../view/describe.ts';
import { oneLine } from '../../view/inert.ts';
import { clipped, ownSpan, pathSpan, span } from '../../view/line.ts';
import { own } from '../../view/wording.ts';
import { windowOf } from '../text/list.ts';
import { rowsOf, type Pen } from '../text/rows.ts';
import { bodySections } from './sections.ts';
import type { Section } from './sheet.ts';

export interface Book {
  /** What `[` and `]` move between. */
  stopName?: string;
  startsAtEnd?: boolean;
  /** One row has the focus, and `c` comments on it. */
  takesComments?: boolean;
  /** The book's own keys, as the foot lists them. */
  keys?: readonly string[];
  /** Turns the page, if this key does that. */
  turn?(key: string): boolean;
  /** How many pages ← and → go round. */
  readonly pageCount?: number;
  sections(): Promise<readonly Section[]>;
  /** The rest of the title's row, and the rows under it. */
  head?(pen: Pen, height: number): { after: string; rows: string[] };
}

const MOST_FILE_ROWS = 6;
const LETTERS = { added: 'A', modified: 'M', deleted: 'D' };
const TURNS: Record<string, [tabs: number, files: number]> = {
  tab: [1, 0],
  'shift+tab': [-1, 0],
  right: [0, 1],
  left: [0, -1],
};

const around = (index: number, length: number) => (length === 0 ? 0 : (index + length) % length);
const noteSections = (text = '') => bodySections({ kind: 'text', text: own(text) });

export class FileBook implements Book {
  readonly stopName = 'hunk';
  readonly takesComments = true;
  readonly keys: string[];
  readonly #tabs: readonly PagerTab[];
  readonly #sets = new Map<number, FileSet>();
  #tab: number;
  #file = 0;

  constructor(tabs: readonly PagerTab[], start = 0) {
    this.#tabs = tabs;
    this.#tab = start;
    this.keys = [...(tabs.length > 1 ? ['Tab scope'] : []), '←→ file'];
  }

  get pageCount(): number {
    return this.#sets.get(this.#tab)?.files.length ?? 0;
  }

  turn(key: string): boolean {
    if (!Object.hasOwn(TURNS, key)) return false;
    const [tabs = 0, files = 0] = TURNS[key] ?? [];
    this.#tab = around(this.#tab + tabs, this.#tabs.length);
    this.#file = tabs ? 0 : around(this.#file + files, this.pageCount);
    return true;
  }

  async sections(): Promise<readonly Section[]> {
    try {
      const set = this.#sets.get(this.#tab) ?? (await this.#tabs[this.#tab]?.load()) ?? { files: [] };
      this.#sets.set(this.#tab, set);
      const bodies = await set.files[this.#file]?.bodies();
      if (!bodies) return noteSections(set.note);
      return bodies.flatMap((body, index) =>
        bodySections(body).map((section, at) =>
          index > 0 && at === 0 ? { ...section, hasGap: true } : section,
        ),
      );
    } catch (error) {
      return noteSections(messageOf(error));
    }
  }

  head(pen: Pen, height: number): { after: string; rows: string[] } {
    const { accent, muted } = pen.theme;
    const { files = [], note } = this.#sets.get(this.#tab) ?? {};
    const labels = this.#tabs.map(({ label }, index) =>
      index === this.#tab ? accent(`[${own(oneLine(label))}]`) : muted(own(oneLine(label))),
    );
    if (files.length === 0) return { after: labels.join('  '), rows: [] };
    const sum = (side: 'added' | 'removed') => files.reduce((total, file) => total + (file[side] ?? 0), 0);
    const size = Math.max(1, Math.min(MOST_FILE_ROWS, Math.floor(height / 6)));
    const lines = windowOf(files, this.#file, size).map((file) => {
      const tone = file === files[this.#file] ? 'accent' : undefined;
      const gutter = span(`${tone ? '▸' : ' '} ${LETTERS[file.change]} `, tone ?? 'muted');
      return clipped(gutter, pathSpan(oneLine(file.path), tone), ...changeSpans(file));
    });
    const count =
      files.length > size ? `file ${this.#file + 1} of ${files.length}` : plural(files.length, 'file');
    const total = clipped(
      span('  '),
      ownSpan(count, 'muted'),
      ...changeSpans({ added: sum('added'), removed: sum('removed') }),
      ownSpan(note ? ` · ${oneLine(note)}` : '', 'muted'),
    );
    return { after: labels.join('  '), rows: rowsOf([total, ...lines], pen) };
  }
}
