import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { graphemes, isNarrow } from '../../src/ui/text/graphemes.ts';
import { renderBody, renderItem } from '../../src/ui/text/items.ts';
import { renderQuestion } from '../../src/ui/text/question.ts';
import { Transcript } from '../../src/ui/transcript.ts';
import { penOf, unstyled } from './pens.ts';

const segmenter = new Intl.Segmenter();
const segments = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);

test('graphemes agrees with Intl.Segmenter, across its windows too', () => {
  const parts = fc.constantFrom(
    'a',
    '›',
    '\n',
    '\r\n',
    'e\u0301',
    '汉',
    '한',
    '\u1112\u1161',
    '👍🏽',
    '👩‍👩‍👧',
    '🇩🇪',
    '❤️',
  );
  fc.assert(
    fc.property(fc.array(parts, { maxLength: 400, size: 'max' }), (list) => {
      expect(graphemes(list.join(''))).toEqual(segments(list.join('')));
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('every character on the fast path stands alone and is one cell wide', () => {
  const narrow = Array.from({ length: 0x3000 }, (_, code) => String.fromCharCode(code)).filter(isNarrow);
  expect(narrow).toEqual(expect.arrayContaining([...'›·…│─✓✗⊘▸⠹↑⋮•ж']));
  expect(narrow.filter((each) => stringWidth(each) !== 1 || segments(`a${each}a`).length !== 3)).toEqual([]);
});

const diff = (...lines) => ({
  kind: 'diff',
  path: 'a.js',
  added: 1,
  removed: 1,
  hunks: [{ oldStart: 5, newStart: 5, lines }],
});
const marked = (rows) =>
  rows.map((row) =>
    unstyled(row.replaceAll('\x1b[27m\x1b[7m', '').replaceAll('\x1b[7m', '«').replaceAll('\x1b[27m', '»')),
  );

test('a diff picks out changed words, in reverse video without colour, but not in a rewritten line', async () => {
  const body = diff(
    '-const total = net + tax;',
    '-one thing',
    '+const total = net * rate;',
    '+quite different',
  );
  const rows = await renderBody(body, 'done', penOf(80, 'dark', false));
  expect(marked(rows)).toEqual([
    '  5 - const total = net «+ tax»;',
    '  6 - one thing',
    '  5 + const total = net «* rate»;',
    '  6 + quite different',
  ]);
  expect(rows.join('')).not.toMatch(/\x1b\[[349]\d[m;]/);
});

test('a diff line has syntax colours, and wraps under its gutter', async () => {
  const pen = penOf(20, 'dark');
  const rows = await renderBody(diff('+return "汉字汉字汉字";'), 'done', pen);
  expect(rows.map(unstyled)).toEqual(['  5 + return "汉字汉', '      字汉字";']);
  expect(rows[0]).toContain(pen.theme.keyword('return'));
});

test('a question spells out what would not show, and drops no space', async () => {
  const body = { kind: 'code', text: 'echo  hi\x1b[8D\x1b[K\r\u202e\u200b; rm\xa0x' };
  const rows = await renderQuestion({ title: 'Run?', body, choices: [] }, penOf(20));
  const shown = rows.slice(2).map((row) => unstyled(row).slice(4));
  expect(shown.join('')).toBe(String.raw`echo  hi\x1b[8D\x1b[K\x0d\u{202e}\u{200b}; rm\xa0x`);
});

test('a malformed card costs only itself', async () => {
  const transcript = new Transcript();
  transcript.add({ kind: 'card', outcome: 'done', card: { subject: 'x', body: { kind: 'list' } } });
  transcript.add({ kind: 'notice', level: 'info', text: 'Still here.' });
  expect(unstyled((await transcript.settle(penOf(200))).join('\n'))).toMatch(
    /^! Cannot show this: .*\n· Still here\.$/,
  );
});

test('a long path loses its middle before its line wraps, and a command never does', async () => {
  const path = 'packages/storefront/src/components/checkout/cart-total.js';
  const rows = async (item) => (await renderItem(item, penOf(40))).map(unstyled);
  const card = (verb) => ({ kind: 'card', outcome: 'done', card: { verb, subject: path, detail: 'ok' } });
  const files = new Map([
    [path, { added: 1, removed: 2 }],
    ['a.js', { added: 3, removed: 4 }],
  ]);
  expect(await rows(card('Read'))).toEqual(['✓ Read packages/…kout/cart-total.js · ok']);
  expect((await rows(card())).join('').replaceAll(' ', '')).toContain(path);
  expect((await rows({ kind: 'summary', reason: { kind: 'completed' }, tally: { files } })).slice(1)).toEqual(
    ['  M packages/…ckout/cart-total.js  +1 -2', '  M a.js                           +3 -4'],
  );
});

test('a keycap whose digit is coloured as a number still fits its row', async () => {
  const hunks = [{ oldStart: 1, newStart: 1, lines: [` ${'1\u20e3,'.repeat(30)}`] }];
  const rows = await renderBody(
    { kind: 'diff', path: 'a.js', added: 0, removed: 0, hunks },
    'whole',
    penOf(30),
  );
  expect(unstyled(rows.join('')).match(/1\u20e3/g)).toHaveLength(30);
  expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(30);
});
