// The only code that writes to the terminal. Ink lays out the controls, and this paints them, because Ink's own
// painter wipes the scrollback when the window shrinks, leaves debris when it narrows, and draws the live region
// twice for each write above it.
import stringWidth from 'string-width';
import { manner } from '../view/wording.ts';

/** Components put the real cursor on a cell by giving it the "conceal" style, which survives Ink's layout. */
const [CARET_ON, CARET_OFF] = ['\x1b[8m', '\x1b[28m'];
export const caretAt = (character: string): string => CARET_ON + character + CARET_OFF;

// Bracketed paste, and both ways of telling Shift+Enter from Enter: kitty's protocol and xterm's. Kitty's also
// names a key by its place, without which a Cyrillic layout has no Ctrl+C.
const MODES_ON = '\x1b[?2004h\x1b[>5u\x1b[>4;1m';
const MODES_OFF = '\x1b[>4m\x1b[<u\x1b[?2004l';
const [FOCUS_REPORTS_ON, FOCUS_REPORTS_OFF] = ['\x1b[?1004h', '\x1b[?1004l'];
const ASK_BACKGROUND = '\x1b]11;?\x1b\\';
const [ENTER_FULL_SCREEN, LEAVE_FULL_SCREEN, HOME] = ['\x1b[?1049h', '\x1b[?1049l', '\x1b[H'];
const titled = (title: string) => `\x1b]2;${title}\x07`;
// A terminal that keeps no stack of titles goes back to its default.
const [SAVE_TITLE, RESTORE_TITLE] = ['\x1b[22;2t', `${titled('')}\x1b[23;2t`];
const [HIDE_CURSOR, SHOW_CURSOR] = ['\x1b[?25l', '\x1b[?25h'];
const [BEGIN_UPDATE, END_UPDATE] = ['\x1b[?2026h', '\x1b[?2026l'];
const ERASE_ROW = '\x1b[K';
// From the second column, because tmux takes an erase from the top left corner as a reason to scroll.
const ERASE_DOWN = `${ERASE_ROW}\x1b[C\x1b[J\r`;

export interface Output {
  readonly columns: number;
  readonly rows: number;
  write(text: string): unknown;
}

export class Screen {
  readonly #output: Output;
  /** The live region as it was last painted, and where in it the cursor is. */
  #rows: readonly string[] = [];
  #cursor = { row: 0, column: 0, isVisible: true };
  #size: { columns: number; rows: number };
  #isClosed = true;
  #isFullScreen = false;
  #wantsReports = false;
  #title?: string;

  constructor(output: Output) {
    this.#output = output;
    this.#size = this.size;
    this.open();
  }

  /** Starts a live region where the cursor is, also after `close`. */
  open(): void {
    this.#isClosed = false;
    this.#size = this.size;
    this.#rows = [];
    this.#cursor = { row: 0, column: 0, isVisible: true };
    if (!manner.isDumb) this.#output.write(MODES_ON + (this.#wantsReports ? FOCUS_REPORTS_ON : ''));
  }

  /** The terminal answers through its input, where a shell would get the answer if dsh had already ended. */
  askForReports({ background }: { background: boolean }): void {
    if (manner.isDumb) return;
    this.#wantsReports = true;
    this.signal(FOCUS_REPORTS_ON + (background ? ASK_BACKGROUND : ''));
  }

  /** For what leaves no mark on the screen, such as the bell. */
  signal(sequence: string): void {
    if (sequence && !this.#isClosed) this.#output.write(sequence);
  }

  setTitle(title: string): void {
    if (title === this.#title || this.#isClosed || manner.isAppendOnly) return;
    this.signal((this.#title === undefined ? SAVE_TITLE : '') + titled(title));
    this.#title = title;
  }

  /** The live region is taken down first, so that a resize meanwhile finds only history to rewrap. */
  setFullScreen(isOn: boolean): void {
    if (isOn === this.#isFullScreen || this.#isClosed) return;
    if (isOn) this.paint([], []);
    // On the way out tmux rewraps the full screen to its first width, and keeps what overflows as scrollback.
    this.#output.write(isOn ? ENTER_FULL_SCREEN + HOME : HOME + ERASE_DOWN + LEAVE_FULL_SCREEN);
    this.#isFullScreen = isOn;
    this.#size = this.size;
    this.#rows = [];
    this.#cursor = { ...this.#cursor, row: 0, column: 0 };
  }

  /** A pseudo-terminal that nobody has sized reports zero. */
  get size(): { columns: number; rows: number } {
    return { columns: this.#output.columns || 80, rows: this.#output.rows || 24 };
  }

  /** The live region stays shorter than the window, since what scrolls out of it can never be erased. */
  get liveRows(): number {
    return Math.max(1, this.size.rows - 1);
  }

  /** In one write, adds `history` to the scrollback and makes `live`, whose rows fit the window, the rest. */
  paint(history: readonly string[], live: readonly string[]): void {
    if (this.#isClosed || manner.isAppendOnly) return;
    const marked = live.length > 0 ? live.slice(-this.liveRows) : [''];
    const rows = marked.map((row) => row.replace(CARET_ON, '').replace(CARET_OFF, '').trimEnd());
    const caretRow = marked.findIndex((row) => row.includes(CARET_ON));
    const column = stringWidth(marked[caretRow]?.split(CARET_ON)[0] ?? '');
    const cursor = { row: caretRow < 0 ? rows.length - 1 : caretRow, column, isVisible: caretRow >= 0 };

    const before = this.#cursor;
    const reflow = this.#eraseIfResized();
    const changes = reflow + (history.length > 0 ? this.#append(history, rows) : this.#update(rows));
    const hasMoved =
      cursor.row !== before.row || column !== before.column || cursor.isVisible !== before.isVisible;
    if (!changes && !hasMoved) return;
    const toCaret = this.#moveTo(cursor.row) + (column > 0 ? `\x1b[${column}C` : '');
    this.#rows = rows;
    this.#cursor = cursor;
    const ending = cursor.isVisible ? SHOW_CURSOR : '';
    this.#output.write(BEGIN_UPDATE + HIDE_CURSOR + changes + toCaret + ending + END_UPDATE);
  }

  /** Removes the live region and restores every mode. It is synchronous, so that a dying process can call it. */
  close(): void {
    if (this.#isClosed) return;
    this.setFullScreen(false);
    this.paint([], []);
    this.#isClosed = true;
    if (manner.isDumb) return;
    const title = this.#title === undefined ? '' : RESTORE_TITLE;
    this.#title = undefined;
    this.#output.write(MODES_OFF + (this.#wantsReports ? FOCUS_REPORTS_OFF : '') + title + SHOW_CURSOR);
  }

  /** The terminal has rewrapped the live rows to its new width, and taken the cursor along. */
  #eraseIfResized(): string {
    const { columns, rows } = this.size;
    if (columns === this.#size.columns && rows === this.#size.rows) return '';
    const above = this.#rows.slice(0, this.#cursor.row);
    const height = above.reduce((sum, row) => sum + Math.max(1, Math.ceil(stringWidth(row) / columns)), 0);
    this.#size = { columns, rows };
    this.#rows = [];
    this.#cursor = { ...this.#cursor, row: this.#isFullScreen ? 0 : height };
    return (this.#isFullScreen ? HOME : this.#moveTo(0)) + ERASE_DOWN;
  }

  /** Goes to the start of a live row. Line feeds go down, since only they make room at the bottom. */
  #moveTo(row: number): string {
    const distance = row - this.#cursor.row;
    this.#cursor = { ...this.#cursor, row };
    return distance < 0 ? `\r\x1b[${-distance}A` : `\r${'\n'.repeat(distance)}`;
  }

  #append(history: readonly string[], rows: readonly string[]): string {
    // Rows that showed while they streamed are often final as they stand.
    const firstChange = history.findIndex((row, index) => row !== this.#rows[index]);
    const kept = firstChange < 0 ? history.length : firstChange;
    const text = this.#moveTo(kept) + ERASE_DOWN + [...history.slice(kept), ...rows].join('\n');
    this.#cursor = { ...this.#cursor, row: rows.length - 1 };
    return text;
  }

  #update(rows: readonly string[]): string {
    const changed = rows.map((row, index) =>
      row === this.#rows[index] ? '' : this.#moveTo(index) + ERASE_ROW + row,
    );
    return changed.join('') + (rows.length < this.#rows.length ? this.#moveTo(rows.length) + ERASE_DOWN : '');
  }
}
