import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { rowsAround } from '../../src/ui/input/viewport.ts';
import { makePlace } from '../support/folders.ts';
import { openKeyboard as open } from '../support/keyboard.ts';

const LOG = 'line\n'.repeat(20);

test.each([
  ['a b c', ['ctrl+w', 'ctrl+w', 'home', 'ctrl+y'], 'b c|a '],
  ['a b c', ['ctrl+w', 'left', 'ctrl+w', 'ctrl+y', 'alt+y'], 'a c| '],
  ['ab', ['ctrl+t'], 'ba|'],
  ['one, two', ['alt+t'], 'two, one|'],
  ['one tWO', ['home', 'alt+u', 'alt+c'], 'ONE Two|'],
  ['a\nb', ['alt+<'], '|a\nb'],
  ['one two', ['ctrl+_'], 'one|'],
  ['one two', ['backspace', 'backspace', 'ctrl+u', 'ctrl+_', 'ctrl+_'], 'one two|'],
  ['one two', ['ctrl+_', 'ctrl+_', 'alt+_'], 'one|'],
])('%j after %j is %j', (text, keys, expected) => {
  const box = open();
  box.type(text);
  box.press(...keys);
  expect(box.draft()).toBe(expected);
});

describe('a folded paste', () => {
  test('opens in place, also from the history, and undo folds it again', () => {
    const box = open();
    box.type('see ');
    box.paste(LOG);
    box.press('enter', 'up');
    expect(box.draft()).toBe('see [paste 1: 20 lines]|');
    box.press('ctrl+x');
    expect(box.draft()).toBe(`see ${LOG}|`);
    box.press('ctrl+_', 'alt+b', 'alt+u');
    expect([box.draft(), box.composer.message]).toEqual(['see [paste 1: 20 lines]|', `see ${LOG}`]);
  });

  test('is still folded when its waiting message comes back', () => {
    const box = open({ waiting: [`see ${LOG}`] });
    box.type('see ');
    box.paste(LOG);
    box.press('tab', 'up');
    expect(box.draft()).toBe('see [paste 1: 20 lines]|');
  });
});

test('Ctrl+R searches every word, pastes too, and never loses the draft', () => {
  const box = open();
  box.composer.history.store = { read: () => [['fix the Cart'], ['cart: ', LOG, ''], ['other']], add() {} };
  box.type('mine');
  box.press('ctrl+r');
  box.type('nothing');
  expect(box.composer.unsent).toEqual(['mine']);
  box.press('escape', 'ctrl+r');
  box.type('line cart');
  box.press('enter');
  expect(box.draft()).toBe('cart: [paste 1: 20 lines]|');
  box.press('ctrl+r');
  box.type('cart');
  box.press('ctrl+r', 'tab');
  expect(box.draft()).toBe('fix the Cart|');
  box.press('down', 'down', 'down');
  expect(box.draft()).toBe('mine|');
  expect([box.submit.mock.calls, box.interrupt.mock.calls]).toEqual([[], []]);
});

test('the / menu has recent commands first', () => {
  const box = open();
  box.type('/res');
  box.press('enter');
  box.type('/');
  expect(box.composer.menu.entries.map(({ label }) => label.trim())).toEqual(['/resume', '/help', '/new']);
});

describe('@', () => {
  const paths = ['my docs/', 'my docs/a.md', 'src/cart.js'];
  const suggest = async (query) =>
    paths.filter((path) => path.includes(query) && path !== query).map((text) => ({ text }));

  test('Tab completes, even if it comes before the suggestions', async () => {
    const box = open({ suggest });
    box.type('see @car');
    box.press('tab');
    await setImmediate();
    expect([box.draft(), box.submit.mock.calls]).toEqual(['see @src/cart.js |', []]);
  });

  test('a folder stays open, and a name with spaces is quoted', async () => {
    const box = open({ suggest });
    box.type('@my');
    for (const expected of ['@"my docs/|"', '@"my docs/a.md" |']) {
      await setImmediate();
      box.press('enter');
      expect(box.draft()).toBe(expected);
    }
  });

  test('Enter sends after a whole name, an address or a paste', async () => {
    const box = open({ suggest: async () => [{ text: 'src/cart.js' }] });
    for (const write of [() => box.type('@src/cart.js'), () => box.type('me@c'), () => box.paste('by @c')]) {
      write();
      await setImmediate();
      box.press('enter');
    }
    expect(box.submit.mock.calls.map(([text]) => text.trim())).toEqual(['@src/cart.js', 'me@c', 'by @c']);
  });

  test('the path of a picture that is dragged in becomes a mention', () => {
    const path = join(makePlace({ files: { 'my shot.png': '' } }).workspace, 'my shot.png');
    for (const dragged of [path, `'${path}' `, path.replaceAll(' ', '\\ '), pathToFileURL(path).href]) {
      const box = open();
      box.type('see');
      box.paste(dragged);
      box.paste('/no/such.png');
      expect(box.draft()).toBe(`see @"${path}" /no/such.png|`);
    }
  });
});

test('the rows around the caret fit, have no gap, and hold the caret, in lines of any length', () => {
  const run = fc.tuple(
    fc.constantFrom('a', 'word ', '汉', '😀', '\n', 'a 汉汉'),
    fc.integer({ min: 1, max: 900 }),
  );
  fc.assert(
    fc.property(
      fc.array(run, { maxLength: 6 }),
      fc.nat(),
      fc.integer({ min: 2, max: 90 }),
      (runs, at, columns) => {
        const characters = [...runs.map(([text, count]) => text.repeat(count)).join('')];
        const [text, caret] = [
          characters.join(''),
          characters.slice(0, at % (characters.length + 1)).join('').length,
        ];
        const { rows, index } = rowsAround({ text, caret }, columns, 30);
        const ends = rows.map((row) => row.start + row.text.length);
        expect(
          rows.filter((row) => stringWidth(row.text) > columns || !text.startsWith(row.text, row.start)),
        ).toEqual([]);
        expect(rows.slice(1).map(({ start }) => start)).toEqual(
          ends.slice(0, -1).map((end) => end + Number(text[end] === '\n')),
        );
        expect(rows[index].start <= caret && caret <= ends[index]).toBe(true);
      },
    ),
    { seed: 6, numRuns: 100 },
  );
});

test.each(['\r\n', '\r', '\v', '\x85', '\u2028'])('a pasted %j parts two lines', (ending) => {
  const box = open();
  box.paste(`one${ending}two`);
  expect(box.composer.message).toBe('one\ntwo');
});
