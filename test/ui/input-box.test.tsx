import { Box } from 'ink';
import { cleanup, render } from 'ink-testing-library';
import stringWidth from 'string-width';
import { afterEach, describe, expect, test } from 'vitest';
import { arrange, Controls } from '../../src/ui/components/controls.tsx';
import { Vim } from '../../src/ui/input/vim.ts';
import { openKeyboard } from '../support/keyboard.ts';
import { penOf, unstyled } from './pens.ts';

afterEach(cleanup);

describe.each([20, 60, 80, 200])('at %i columns', (columns) => {
  /** `█` stands where the cursor would be. */
  function rowsOf({ keyboard }, state) {
    const props = arrange({ waiting: [], status: [], ...state }, keyboard, penOf(columns), 23);
    const controls = <Controls {...props} onInput={() => {}} onPaste={() => {}} />;
    // The library's own window is always 100 columns wide.
    const frame = render(<Box width={columns}>{controls}</Box>).lastFrame();
    const rows = unstyled(frame.replace('\x1b[8m', '█')).trimEnd().split('\n');
    expect(rows.filter((row) => stringWidth(row.replace('█', '')) > columns)).toEqual([]);
    expect(rows.length).toBeLessThan(23);
    return rows.map((row) => row.trimEnd());
  }

  test('? shows the keys, until the next character or Esc', () => {
    const box = openKeyboard();
    box.type('?');
    expect(rowsOf(box)[1]).toMatch(/^ {2}Enter +Send/);
    box.type('?');
    expect(rowsOf(box)).toEqual(['› ??█']);
    box.press('backspace', 'escape');
    expect([box.draft(), box.interrupt.mock.calls]).toEqual(['|', []]);
  });

  test("vim's mode stands beside the mark, and the rows stay aligned", () => {
    const box = openKeyboard();
    box.composer.useVim(Vim);
    box.paste('one\n汉字');
    box.press('escape');
    expect(rowsOf(box)).toEqual(['N › one', '    汉█字']);
  });

  test('a line of 100,000 characters shows the rows at its caret', () => {
    const box = openKeyboard();
    box.paste(`${'汉'.repeat(100_000)}!`);
    box.press('ctrl+x');
    const rows = rowsOf(box);
    expect([rows.length, rows[0].slice(0, 3), rows.at(-1).slice(-2)]).toEqual([10, '⋮ 汉', '!█']);
  });

  test("a running command's output is inert", () => {
    const progress = { verb: '!', subject: 'make', body: { kind: 'output', text: '\x1b[2Jbuilt', lines: 1 } };
    expect(rowsOf(openKeyboard(), { command: 'shell', progress }).slice(0, 2)).toEqual([
      '… ! make',
      '  │ built',
    ]);
  });
});
