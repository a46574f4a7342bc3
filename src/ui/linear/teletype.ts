// A screen that only adds to what it has written, for screen readers and dumb terminals. The one thing that
// changes is the line being typed, and that only by backspaces.
import { stripVTControlCharacters as unstyled } from 'node:util';
import stringWidth from 'string-width';
import type { Draft } from '../input/draft.ts';
import type { Output } from '../screen.ts';
import { graphemes } from '../text/graphemes.ts';

export interface TypedLine extends Draft {
  label: string;
}

const NOTHING: TypedLine = { label: '', text: '', caret: 0 };

const whole = ({ label, text }: TypedLine) => label + text;
const back = (text: string) => '\b'.repeat(stringWidth(text));

export class Teletype {
  readonly #output: Output;
  #line = NOTHING;

  constructor(output: Output) {
    this.#output = output;
  }

  print(history: readonly string[], line = NOTHING): void {
    const rows = history.length > 0 ? `${this.#end()}${unstyled(history.join('\n'))}\n` : '';
    const text = rows + this.#retype(line);
    if (text) this.#output.write(text);
  }

  /** What has been typed stays as it is, whatever comes next. */
  keepLine(): void {
    if (this.#line.text) this.#output.write(this.#end());
  }

  /** A label with nothing after it says nothing, and is taken back. */
  #end(): string {
    if (!this.#line.text) return this.#retype(NOTHING);
    this.#line = NOTHING;
    return '\n';
  }

  /** A backspace cannot leave its row. */
  #fits(line: TypedLine): boolean {
    const { columns } = this.#output;
    return !/[\t\n]/.test(line.text) && line.text.length < 1000 && stringWidth(whole(line)) < (columns || 80);
  }

  #retype(line: TypedLine): string {
    const old = this.#line;
    const [before, after] = [whole(old), whole(line)];
    const fits = this.#fits(line);
    this.#line = fits ? line : { ...line, caret: line.text.length };
    const tail = old.text.slice(old.caret);
    if (before === after && old.caret === this.#line.caret) return '';
    const toCaret = fits ? back(line.text.slice(line.caret)) : '';
    if (after.startsWith(before)) return tail + after.slice(before.length) + toCaret;
    if (!this.#fits(old)) return `\n${after}${toCaret}`;
    const characters = graphemes(before);
    const others = graphemes(after.slice(0, before.length + 1));
    const firstChange = characters.findIndex((each, index) => each !== others[index]);
    const kept = characters.slice(0, firstChange).join('');
    const rest = after.slice(kept.length);
    const blanks = fits ? ' '.repeat(Math.max(0, stringWidth(before) - stringWidth(after))) : '';
    return tail + back(before.slice(kept.length)) + rest + blanks + back(blanks) + toCaret;
  }
}
