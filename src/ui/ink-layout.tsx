// Runs Ink for layout and input only. In its debug mode it hands over each frame whole, with no cursor movement.
import { EventEmitter } from 'node:events';
import { render, type Instance } from 'ink';
import { Controls, type ControlsProps, type InputHandlers } from './components/controls.tsx';

const nothing = () => undefined;

export class InkLayout {
  /** The latest frame. A field changes it by itself, too. */
  rows: string[] = [];
  readonly #ink: Instance;
  readonly #handlers: InputHandlers;
  readonly #window = { columns: 80, rows: 24, write: (frame: string) => this.#receive(frame) };
  readonly #unread: string[] = [];
  /** As much of a terminal's input as Ink uses. */
  readonly #keys = Object.assign(new EventEmitter(), {
    isTTY: true,
    setRawMode: nothing,
    setEncoding: nothing,
    ref: nothing,
    unref: nothing,
    read: () => this.#unread.shift() ?? null,
  });
  readonly #onFrame: () => void;
  #shown = '';
  #isUpdating = true;

  constructor(handlers: InputHandlers, onFrame: () => void) {
    this.#handlers = handlers;
    this.#onFrame = onFrame;
    const stdout = this.#window as unknown as NodeJS.WriteStream;
    this.#ink = render(null, {
      stdin: this.#keys as unknown as NodeJS.ReadStream,
      stdout,
      stderr: stdout,
      debug: true,
      interactive: false,
      exitOnCtrlC: false,
      isScreenReaderEnabled: false,
    });
  }

  /** Rejects if a component throws. */
  get failure(): Promise<unknown> {
    return this.#ink.waitUntilExit();
  }

  readonly feed = (input: string): void => {
    this.#unread.push(input);
    this.#keys.emit('readable');
  };

  /** Lays the controls out, synchronously. While a reply streams they seldom change, and Ink then has no work. */
  update(props: ControlsProps): void {
    const shown = JSON.stringify({ ...props, keyboard: props.keyboard.revision });
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.#window.columns = props.pen.columns;
    this.#isUpdating = true;
    this.#ink.rerender(<Controls {...props} {...this.#handlers} />);
    this.#isUpdating = false;
  }

  close(): void {
    this.#isUpdating = true;
    this.#ink.unmount();
  }

  #receive(frame: string): void {
    this.rows = frame.split('\n');
    if (!this.#isUpdating) this.#onFrame();
  }
}
