// Ties the UI together. Each frame adds what has become final to the scrollback, and redraws the live region:
// the moving end of the transcript, then a question if there is one, then the controls.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Question } from '../contracts/interact.ts';
import { messageOf } from '../util/errors.ts';
import type { Attention } from './attention.ts';
import { arrange, type InputHandlers } from './components/controls.tsx';
import { draftColumns } from './components/input-box.tsx';
import type { SessionState } from './hint.ts';
import { InkLayout } from './ink-layout.tsx';
import { EntryDialog } from './input/entry.ts';
import { Keyboard, type Actions } from './input/keyboard.ts';
import { keysOf, type Key } from './input/keys.ts';
import { PickerDialog } from './input/picker.ts';
import { Prompt } from './input/prompt.ts';
import type { Linear } from './linear/linear.ts';
import type { Pager } from './pager/pager.ts';
import { Screen } from './screen.ts';
import { readTerminal, type Report } from './terminal-input.ts';
import { renderLongChoices, renderQuestion } from './text/question.ts';
import type { Pen } from './text/rows.ts';
import type { Theme } from './theme.ts';
import { FRAME_MS, type Transcript } from './transcript.ts';

interface TerminalOptions {
  /** For append-only output. It is passed in, so that it loads only where it is wanted. */
  Linear?: typeof Linear;
  theme(): Theme;
  attention: Attention;
  transcript: Transcript;
  actions: Actions;
  state(): SessionState;
  onReport(report: Report): void;
  /** The UI itself has failed, and cannot go on. */
  onError: (error: unknown) => void;
}

/** Text that scrolls by faster than anyone reads needs fewer frames. */
const RUSH = { rows: 10, frameMs: 160 };
/** What a printed question needs besides its list. */
const DIALOG_FRAME_ROWS = 8;
/** A signal may take effect only after the call that sent it. */
const LATE_SIGNAL_MS = 50;
/** From the first key or turn, and late enough not to delay either. */
const PREPARE_AFTER_MS = 200;
const CAN_STOP = process.platform !== 'win32';

export class TerminalUi {
  readonly keyboard: Keyboard;
  readonly screen: Screen;
  arePinsFolded = false;
  readonly #options: TerminalOptions;
  readonly #layout: InkLayout;
  #drawing = Promise.resolve();
  #isDue = false;
  #isClosed = false;
  #isSuspended = false;
  #isTypeahead = true;
  #pager?: Pager;
  /** Takes the place of the live region, where nothing may be redrawn. */
  readonly #linear?: Linear;
  /** The entry whose text input is mounted. */
  #entry?: EntryDialog;
  /** The question that was too tall, and is in the scrollback. */
  #printed?: Question;
  #stopReading?: () => void;
  #nextFrame?: NodeJS.Timeout;
  #preparing?: NodeJS.Timeout;

  constructor(options: TerminalOptions) {
    const { stdout } = process;
    const { actions, onError } = options;
    this.#options = options;
    this.screen = new Screen(stdout);
    this.keyboard = new Keyboard(actions, this.#keyboardChanged);
    this.#linear = options.Linear && new options.Linear(stdout, this.keyboard, options.transcript);
    const handlers: InputHandlers = {
      onInput: (input, key) => this.#read(input, keysOf(input, key, this.#isTypeahead)),
      onPaste: (text) => this.#press([{ name: 'paste', text }]),
    };
    this.#layout = new InkLayout(handlers, this.redraw);
    this.#layout.failure.catch(onError);
    this.#layOut();
    this.#take();
    stdout.on('resize', this.redraw);
    // By its second turn the event loop has read what was typed during start-up.
    setImmediate(() => setImmediate(() => (this.#isTypeahead = false)));
  }

  /** Draws as soon as the current burst of events is over. While the agent works, frames also come by themselves. */
  readonly redraw = (): void => {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => void this.drawNow());
  };

  /** Draws without waiting for the current burst of events to end. */
  drawNow(): Promise<void> {
    return (this.#drawing = this.#drawing.then(() => this.#draw()).catch(this.#options.onError));
  }

  get pen(): Pen {
    return { theme: this.#options.theme(), columns: this.screen.size.columns };
  }

  /** Gives the screen and the keys to a pager until it closes. The history waits, and its comments join the draft. */
  async page(pager: Pager): Promise<void> {
    this.#pager?.close();
    this.#pager = pager;
    pager.onChange = this.redraw;
    this.redraw();
    await pager.result;
    if (pager.comments.length > 0) this.keyboard.composer.restore([pager.comments.join('\n')]);
    this.#returnKeys();
  }

  /** Gives the terminal to `work`, such as another program, and takes it back. What happens meanwhile shows then. */
  async suspend<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#isSuspended || this.#isClosed) throw new Error('Another program has the terminal.');
    this.#isSuspended = true;
    await this.#drawing;
    this.#release();
    try {
      return await work();
    } finally {
      this.#isSuspended = false;
      this.#retake();
    }
  }

  /** Writes what remains of the history, and gives the terminal back. */
  async finish(): Promise<void> {
    this.#pager?.close();
    this.keyboard.dismissDialogs();
    await this.drawNow();
    this.close();
  }

  /** Gives the terminal back at once. */
  readonly close = (): void => {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#nextFrame);
    clearTimeout(this.#preparing);
    process.stdout.off('resize', this.redraw);
    this.#release();
    this.#layout.close();
  };

  #take(): void {
    this.#stopReading = readTerminal(this.#layout.feed, (report) => {
      this.#options.onReport(report);
      this.redraw();
    });
    if (CAN_STOP) process.on('SIGTSTP', this.#stop);
  }

  #release(): void {
    if (CAN_STOP) process.off('SIGTSTP', this.#stop);
    this.#linear?.pause();
    this.screen.close();
    this.#stopReading?.();
  }

  #retake(): void {
    if (this.#isClosed) return;
    this.#take();
    this.screen.open();
    this.#returnKeys();
  }

  /** The keyboard has not rested, whatever a waiting question has seen of it. */
  #returnKeys(): void {
    this.#press([{ name: 'none' }]);
    this.redraw();
  }

  /** Stops the whole job, as the terminal would: a shell gets its prompt back only once `npm start` stops too. */
  readonly #stop = (): void => {
    const stopJob = async () => {
      process.kill(0, 'SIGTSTP');
      await sleep(LATE_SIGNAL_MS);
    };
    if (!this.#isSuspended) this.suspend(stopJob).catch(this.#options.onError);
  };

  #read(input: string, keys: readonly Key[]): void {
    const entry = this.#pager?.isOpen || !this.#entry?.isOpen ? undefined : this.#entry;
    if (!entry?.delegate(input, keys)) this.#press(keys);
  }

  /** The next key may come before the next frame, and a text input must have the result of this one by then. */
  readonly #keyboardChanged = (): void => {
    if (this.#entry) this.#layOut();
    this.redraw();
  };

  /** Loads what a reply needs while the user types. */
  #prepare(): void {
    const load = async () => (await import('./markdown/stream.ts')).warmUp(this.pen);
    this.#preparing ??= setTimeout(() => void load().catch(this.#options.onError), PREPARE_AFTER_MS).unref();
  }

  #press(keys: readonly Key[]): void {
    this.#prepare();
    for (const key of keys) {
      if (key.name === 'ctrl+z' && CAN_STOP) this.#stop();
      else if (this.#pager?.isOpen) this.#pager.press(key);
      else (this.#linear ?? this.keyboard).press(key, draftColumns(this.pen.columns));
    }
    if (this.#linear) this.redraw();
  }

  #layOut(state = this.#options.state()): string[] {
    if (this.#isClosed) return [];
    const { keyboard, arePinsFolded } = this;
    const choiceRows = this.#printed && this.#choiceRows;
    this.#entry = keyboard.dialog instanceof EntryDialog ? keyboard.dialog : undefined;
    this.#layout.update({
      ...arrange(state, keyboard, this.pen, this.screen.liveRows),
      arePinsFolded,
      choiceRows,
    });
    return this.#layout.rows;
  }

  get #choiceRows(): number {
    return Math.max(2, this.screen.liveRows - DIALOG_FRAME_ROWS);
  }

  async #draw(): Promise<void> {
    this.#isDue = false;
    clearTimeout(this.#nextFrame);
    if (this.#isClosed || this.#isSuspended) return;
    const { transcript } = this.#options;
    const pen = this.pen;
    const state = this.#options.state();
    const { view, isHeld, work } = state;
    const isAsking = this.#tellActivity(isHeld === true || view?.turn !== undefined);
    if (view?.turn) this.#prepare();
    if (this.#linear) {
      await this.#linear.draw(state, pen);
      // A reply settles line by line, and its chunks ask for no frame.
      if (view?.turn) this.#nextFrame = setTimeout(this.redraw, RUSH.frameMs).unref();
      return;
    }
    this.screen.setFullScreen(this.#pager?.isOpen === true);
    if (this.#pager?.isOpen) {
      this.screen.paint([], this.#pager.rows(pen, this.screen.liveRows, isAsking));
      return;
    }
    this.#pager = undefined;
    const question = await this.#questionRows(pen);
    const history = await transcript.settle(pen);
    const tail = await transcript.tail(pen, Date.now(), work);
    const fixed = [...question, '', ...this.#layOut(state)];
    const room = this.screen.liveRows - fixed.length;
    this.screen.paint(history, [...tail.slice(Math.max(0, tail.length - room)), ...fixed]);

    const isMoving = view?.turn && (!this.keyboard.dialog || view.running.size > 0 || view.speech);
    const pause = view?.speech && history.length > RUSH.rows ? RUSH.frameMs : FRAME_MS;
    if (isMoving || isHeld) this.#nextFrame = setTimeout(() => void this.drawNow(), pause).unref();
  }

  /** Says whether a question is waiting. */
  #tellActivity(isAtWork: boolean): boolean {
    const { attention } = this.#options;
    const isAsking = this.keyboard.dialogs.some((dialog) => !(dialog instanceof PickerDialog));
    // Outside a turn, a question follows from what the user has just done.
    const activity = !isAtWork ? 'idle' : isAsking ? 'waiting' : 'working';
    this.screen.signal(attention.update(activity, Date.now()));
    this.screen.setTitle(attention.title);
    return isAsking;
  }

  /** A question is never cut. One that does not fit goes to the scrollback, and only its choices stay live. */
  async #questionRows(pen: Pen): Promise<string[]> {
    const { transcript } = this.#options;
    const prompt = this.keyboard.dialog;
    if (prompt instanceof Prompt && prompt.question === this.#printed) return [];
    this.#printed = undefined;
    if (!(prompt instanceof Prompt)) return [];
    prompt.show();
    try {
      const { question } = prompt;
      const rows = await renderQuestion(question, pen);
      const choices = renderLongChoices(question.choices, this.#choiceRows, pen);
      if (rows.length + 2 + this.#layOut().length <= this.screen.liveRows) return ['', ...rows];
      this.#printed = question;
      transcript.add({ kind: 'printout', render: () => (choices[0] ? [...rows, '', ...choices] : rows) });
      return [];
    } catch (error) {
      // Nobody can agree to what they have not seen.
      prompt.close();
      transcript.add({ kind: 'notice', level: 'error', text: `Cannot show a question: ${messageOf(error)}` });
      return this.#questionRows(pen);
    }
  }
}
