// Ties the UI together. Each frame adds what has become final to the scrollback, and redraws the live region:
// the moving end of the transcript, then a question if there is one, then the controls.
import { messageOf } from '../util/errors.ts';
import { arrange, type SessionState } from './arrange.ts';
import { draftColumns } from './components/input-box.tsx';
import { InkLayout } from './ink-layout.tsx';
import { Keyboard, type Actions } from './input/keyboard.ts';
import { keysOf, type Key } from './input/keys.ts';
import { Prompt } from './input/prompt.ts';
import { Screen } from './screen.ts';
import { renderLongChoices, renderQuestion } from './text/question.ts';
import type { Pen } from './text/rows.ts';
import type { Theme } from './theme.ts';
import { FRAME_MS, type Transcript } from './transcript.ts';

export interface TerminalOptions {
  stdin: NodeJS.ReadStream;
  stdout: NodeJS.WriteStream;
  theme: Theme;
  transcript: Transcript;
  actions: Actions;
  state(): SessionState;
  /** The UI itself has failed, and cannot go on. */
  onError: (error: unknown) => void;
}

export class TerminalUi {
  readonly keyboard: Keyboard;
  readonly #options: TerminalOptions;
  readonly #screen: Screen;
  readonly #layout: InkLayout;
  #drawing = Promise.resolve();
  #isDue = false;
  #isClosed = false;
  #isTypeahead = true;
  #nextFrame?: NodeJS.Timeout;

  constructor(options: TerminalOptions) {
    const { stdin, stdout, actions, onError } = options;
    this.#options = options;
    this.#screen = new Screen(stdout);
    this.keyboard = new Keyboard(actions, this.redraw);
    this.#layout = new InkLayout(
      stdin,
      {
        onInput: (input, key) => this.#press(keysOf(input, key, this.#isTypeahead)),
        onPaste: (text) => this.#press([{ name: 'paste', text }]),
      },
      this.redraw,
    );
    this.#layout.failure.catch(onError);
    this.#layOut(this.#pen);
    stdout.on('resize', this.redraw);
    // By its second turn the event loop has read what was typed during start-up.
    setImmediate(() => setImmediate(() => (this.#isTypeahead = false)));
  }

  /** Draws as soon as the current burst of events is over. While the agent works, frames also come by themselves. */
  readonly redraw = (): void => {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => void this.#enqueueFrame());
  };

  /** Writes what remains of the history, and gives the terminal back. */
  async finish(): Promise<void> {
    this.keyboard.dismissDialogs();
    await this.#enqueueFrame();
    this.close();
  }

  /** Gives the terminal back at once. */
  readonly close = (): void => {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#nextFrame);
    this.#options.stdout.off('resize', this.redraw);
    this.#screen.close();
    this.#layout.close();
    this.#options.stdin.setRawMode(false);
  };

  get #pen(): Pen {
    return { theme: this.#options.theme, columns: this.#screen.size.columns };
  }

  #press(keys: readonly Key[]): void {
    for (const key of keys) this.keyboard.press(key, draftColumns(this.#pen.columns));
  }

  #layOut(pen: Pen): string[] {
    if (!this.#isClosed)
      this.#layout.update(arrange(this.#options.state(), this.keyboard, pen, this.#screen.liveRows));
    return this.#layout.rows;
  }

  #enqueueFrame(): Promise<void> {
    return (this.#drawing = this.#drawing.then(() => this.#draw()).catch(this.#options.onError));
  }

  async #draw(): Promise<void> {
    this.#isDue = false;
    clearTimeout(this.#nextFrame);
    if (this.#isClosed) return;
    const { transcript } = this.#options;
    const pen = this.#pen;
    const question = await this.#questionRows(pen);
    const history = await transcript.settle(pen);
    const tail = await transcript.tail(pen, Date.now());
    const fixed = [...question, '', ...this.#layOut(pen)];
    const room = this.#screen.liveRows - fixed.length;
    this.#screen.paint(history, [...tail.slice(Math.max(0, tail.length - room)), ...fixed]);

    const { view } = this.#options.state();
    const isMoving = view?.turn && (!this.keyboard.dialog || view.running.size > 0 || view.speech);
    if (isMoving) this.#nextFrame = setTimeout(() => void this.#enqueueFrame(), FRAME_MS).unref();
  }

  /** A question is never cut. One that does not fit goes to the scrollback, and only its choices stay live. */
  async #questionRows(pen: Pen): Promise<string[]> {
    const { transcript } = this.#options;
    const prompt = this.keyboard.dialog;
    prompt?.show();
    if (!(prompt instanceof Prompt) || prompt.isPrinted) return [];
    try {
      const rows = await renderQuestion(prompt.question, pen);
      const choices = renderLongChoices(prompt.choices, pen);
      if (rows.length + 2 + this.#layOut(pen).length <= this.#screen.liveRows) return ['', ...rows];
      prompt.isPrinted = true;
      transcript.add({
        kind: 'printout',
        render: () => (choices.length > 0 ? [...rows, '', ...choices] : rows),
      });
      return [];
    } catch (error) {
      // Nobody can agree to what they have not seen.
      prompt.close();
      transcript.add({ kind: 'notice', level: 'error', text: `Cannot show a question: ${messageOf(error)}` });
      return this.#questionRows(pen);
    }
  }
}
