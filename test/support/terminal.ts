// Runs the built `dsh` command on a real pseudo-terminal, and reads its screen through an emulator.
import { readSync } from 'node:fs';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { expect, onTestFinished, vi } from 'vitest';
import { orNothing } from '../../src/util/errors.ts';
import { DSH } from './command.ts';

export const KEYS = {
  enter: '\r',
  tab: '\t',
  shiftTab: '\x1b[Z',
  escape: '\x1b',
  backspace: '\x7f',
  up: '\x1b[A',
  down: '\x1b[B',
  right: '\x1b[C',
  left: '\x1b[D',
  ctrl: (letter) => String.fromCharCode(letter.charCodeAt(0) - 0x60),
  paste: (text) => `\x1b[200~${text}\x1b[201~`,
};

const WIPES = /\x1b\[[23]J|\x1bc/;
const FULL_SCREEN = '\x1b[?1049h';
const [BEGIN_UPDATE, END_UPDATE] = ['\x1b[?2026h', '\x1b[?2026l'];

/** Node reads a pseudo-terminal only once more after its program has ended, which gives at most 4 KB. */
function unreadOf({ fd }) {
  const pieces = [];
  for (;;) {
    const piece = Buffer.alloc(4096);
    const length = orNothing(() => readSync(fd, piece));
    if (!length) return Buffer.concat(pieces).toString();
    pieces.push(piece.subarray(0, length));
  }
}

/** An emulated window. A pseudo-terminal turns line feeds into CR LF by itself; `convertEol` does without one. */
export function emulate({ columns = 80, rows = 24, convertEol = false } = {}) {
  const emulator = new xterm.Terminal({
    cols: columns,
    rows,
    convertEol,
    scrollback: 20_000,
    allowProposedApi: true,
  });
  const buffer = () => emulator.buffer.active;
  const rowsFrom = (first) =>
    Array.from({ length: buffer().length - first }, (_, row) =>
      buffer()
        .getLine(first + row)
        .translateToString(true)
        .trimEnd(),
    )
      .join('\n')
      .trimEnd();
  return {
    emulator,
    /** Resolves once all that was written has been drawn. */
    drawn: () => new Promise((resolve) => emulator.write('', resolve)),
    /** What the window shows. */
    screen: () => rowsFrom(buffer().baseY),
    /** The scrollback and the window. */
    text: () => rowsFrom(0),
    /** The cursor's column in cells, and the text of its row. */
    cursor: () => ({
      column: buffer().cursorX,
      row: buffer()
        .getLine(buffer().baseY + buffer().cursorY)
        .translateToString(true)
        .trimEnd(),
    }),
  };
}

/**
 * `command` replaces `node bin/dsh.js`. Every test that uses this also checks that the screen is never wiped, and
 * that it goes full-screen only with `pages`.
 */
export function openTerminal(
  place,
  args = [],
  { env, columns = 80, rows = 24, command = [process.execPath, DSH], pages = false } = {},
) {
  const window = emulate({ columns, rows });
  const [file, ...first] = command;
  const child = spawn(file, [...first, ...args], {
    cwd: place.workspace,
    env: { ...place.env, ...env },
    cols: columns,
    rows,
    name: env?.TERM ?? place.env.TERM,
  });
  let output = '';
  let hasExited = false;
  let shown = 0;
  const show = (end) => window.emulator.write(output.slice(shown, (shown = end)));
  // A frame may come in several reads. As in a real terminal, it shows only once it is whole.
  function receive(data) {
    output += data;
    const begun = output.lastIndexOf(BEGIN_UPDATE);
    show(begun >= shown && !output.includes(END_UPDATE, begun) ? begun : output.length);
  }
  child.onData(receive);
  child.on('end', () => receive(unreadOf(child)));
  const exited = new Promise((resolve) => child.onExit(resolve)).then(async ({ exitCode, signal }) => {
    hasExited = true;
    show(output.length);
    await window.drawn();
    return { code: exitCode, signal };
  });
  onTestFinished(async () => {
    if (!hasExited) child.kill('SIGKILL');
    await exited;
    expect(output).not.toMatch(WIPES);
    if (!pages) expect(output.includes(FULL_SCREEN), 'the pager opened without `pages: true`').toBe(false);
  });

  const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
  const matcher = (wanted) => (typeof wanted === 'string' ? 'toContain' : 'toMatch');
  const terminal = {
    ...window,
    exited,
    until,
    /** Every byte so far, which may be ahead of the screen. */
    output: () => output,
    type: (text) => child.write(text),
    kill: (signal) => child.kill(signal),
    /** As when the window is closed. */
    hangUp: () => child.destroy(),
    resize(newColumns, newRows) {
      window.emulator.resize(newColumns, newRows);
      child.resize(newColumns, newRows);
    },
    /** Waits until the scrollback or the window has a text or pattern. */
    sees: (wanted) => until(() => expect(window.text())[matcher(wanted)](wanted)),
    ready: () => terminal.sees(/^dsh \d[^]*^›/m),
    /** Types a line, and presses a key once it shows. */
    async send(text, key = KEYS.enter) {
      child.write(text);
      await until(() => expect(window.cursor().row).toContain(text.slice(-10)));
      child.write(key);
    },
    count: (text) => window.text().split(text).length - 1,
  };
  return terminal;
}
