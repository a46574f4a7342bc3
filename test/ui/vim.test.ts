import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Vim } from '../../src/ui/input/vim.ts';
import { openKeyboard } from '../support/keyboard.ts';

/** Starts in normal mode, with the caret at the `|`. `⎋` is Esc. */
function vim(start, keys = '') {
  const box = openKeyboard({ columns: 80 });
  box.composer.useVim(Vim);
  box.paste(start.replace('|', ''));
  box.press('escape');
  box.composer.moveTo(start.indexOf('|'));
  for (const key of keys) (key === '⎋' ? () => box.press('escape') : box.type)(key);
  return box;
}

test.each([
  ['|one two.three four', 'ww', 'one two|.three four'],
  ['|one two.three four', '2W', 'one two.three |four'],
  ['|one two', 'ee', 'one tw|o'],
  ['one tw|o', 'ge', 'on|e two'],
  ['one tw|o', '2b', '|one two'],
  ['  on|e', '0', '|  one'],
  ['  on|e', '^', '  |one'],
  ['|one\ntwo', '$l', 'on|e\ntwo'],
  ['|a,b,c,d', 'f,;;,', 'a,b|,c,d'],
  ['|a,b,c', 't,;', 'a,|b,c'],
  ['|f(a(b)c)', '%', 'f(a(b)c|)'],
  ['|a\nb\nc', 'G', 'a\nb\n|c'],
  ['a\nb\n|c', '2gg', 'a\n|b\nc'],
  ['|a\nb\nc', '2jk', 'a\n|b\nc'],
  ['|a\n\nb', '}', 'a\n|\nb'],
  ['|one two three', 'd2w', '|three'],
  ['one |two\nthree', 'dw', 'one| \nthree'],
  ['|one two', 'cwx⎋', '|x two'],
  ['|a two', 'cwx⎋', '|x two'],
  ['|one two', 'de', '| two'],
  ['one |two', 'db', '|two'],
  ['|a(b)c', 'dt)', '|)c'],
  ['|abc', 'dfz', '|abc'],
  ['a|bc', 'D', '|a'],
  ['a\n|b\nc', 'dd', 'a\n|c'],
  ['a\n|b\nc', 'dj', '|a'],
  ['a\n|b\nc', 'dG', '|a'],
  ['|a\nb\nc', '2ccx⎋', '|x\nc'],
  ['one t|wo three', 'diw', 'one | three'],
  ['one t|wo three', 'daw', 'one |three'],
  ['one t|wo', 'daw', 'on|e'],
  ['|say "a b" now', 'ci"x⎋', 'say "|x" now'],
  ['f(a, (|b), c)', 'd2i(', 'f(|)'],
  ['f(a|) b', 'dab', 'f| b'],
  ['a\n|b\n\nc', 'dap', '|c'],
  ['|ab', 'xp', 'b|a'],
  ['|a\nb', 'yyjp', 'a\nb\n|a'],
  ['|a\nb', 'ddP', '|a\nb'],
  ['|ab cd', 'yw2P', 'ab ab| ab cd'],
  ['|abc', '2rx', 'x|xc'],
  ['|abc', '2~', 'AB|c'],
  ['|ab cd', 'gUiw', '|AB cd'],
  ['|a\n  b', 'J', 'a| b'],
  ['|a', 'ob⎋Oc⎋', 'a\n|c\nb'],
  ['|b', 'Ia⎋Ac⎋', 'ab|c'],
  ['|', '3ia⎋', 'aa|a'],
  ['|a b c d e', 'dw.2.', '|e'],
  ['|a b c', 'cwxy⎋w.', 'xy x|y c'],
  ['|a b', 'cwx y z⎋u', '|a b'],
  ['|abc', 'xxx2u', '|bc'],
  ['|abc', 'd⎋l', 'a|bc'],
  ['|👩‍👩‍👧汉字', 'xlx', '|汉'],
])('%j after %s is %j', (start, keys, expected) => {
  expect(vim(start, keys).draft()).toBe(expected);
});

test('Esc leaves insert mode before it interrupts, and a new message starts in insert mode', () => {
  const box = vim('|a', 'A');
  box.press('escape');
  expect(box.interrupt).not.toHaveBeenCalled();
  box.press('escape', 'enter');
  expect(box.interrupt).toHaveBeenCalledOnce();
  box.type('dd');
  expect(box.draft()).toBe('dd|');
});

test('Ctrl+R redoes, k recalls, and a key that came with the Esc counts', () => {
  const box = vim('|ab', 'xu');
  box.press('ctrl+r', 'enter', 'alt+k');
  expect([box.composer.vim.mode, box.composer.message]).toEqual(['normal', 'b']);
});

test('a count multiplies no paste', () => {
  const box = vim('|', '9999i');
  box.paste('x'.repeat(1_000_000));
  box.press('escape');
  box.type('yl9999p');
  expect(box.composer.message).toHaveLength(2_000_000);
});

test('no keys leave the caret outside the draft, or break a character or a paste', () => {
  const keys = fc.array(fc.constantFrom(...'hlwbeWE0$^dcyxXDpPJ~ur.;,ftFTia(")2gGUo⎋'), { maxLength: 25 });
  fc.assert(
    fc.property(keys, (typed) => {
      const box = vim('|a 😀😀 (b "c")\n\nd ', '$a');
      box.paste('~\n'.repeat(20));
      box.press('escape');
      for (const key of typed) (key === '⎋' ? () => box.press('escape') : box.type)(key);
      const { text, caret } = box.composer.draft;
      expect(caret).toBeLessThanOrEqual(text.length);
      expect(box.draft().isWellFormed()).toBe(true);
      expect(box.composer.message).not.toMatch(/[[\]]/);
    }),
    { seed: 6, numRuns: 1000 },
  );
});
