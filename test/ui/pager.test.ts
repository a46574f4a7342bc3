import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { FileBook } from '../../src/ui/pager/book.ts';
import { withMatches } from '../../src/ui/pager/matches.ts';
import { Pager } from '../../src/ui/pager/pager.ts';
import { bodySections, transcriptSections } from '../../src/ui/pager/sections.ts';
import { Sheet } from '../../src/ui/pager/sheet.ts';
import { penOf, unstyled } from './pens.ts';

const shown = async (sheet, height) => (await sheet.window(height)).rows.map(({ text }) => unstyled(text));

test('after any scrolling, the window is the one that a flat list of rows would give', async () => {
  const [sizes, moves] = [
    fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1 }),
    fc.array(fc.integer({ min: -12, max: 12 })),
  ];
  const check = async (lengths, distances) => {
    const groups = lengths.map((length, group) => Array.from({ length }, (_, row) => `${group}.${row}`));
    const sheet = new Sheet(
      groups.map((rows) => ({ source: () => '', render: () => rows })),
      penOf(),
    );
    const all = groups.flat();
    let top = 0;
    for (const distance of distances) {
      await sheet.scroll(distance);
      top = Math.max(0, Math.min(all.length - 5, top + distance));
      expect(await shown(sheet, 5)).toEqual(all.slice(top, top + 5));
    }
  };
  await fc.assert(fc.asyncProperty(sizes, moves, check), { seed: 3 });
});

test('of 2,000 messages, opening and searching draw only those in view', async () => {
  const items = Array.from({ length: 1000 }, (_, n) => [
    { kind: 'user', text: `Task ${n}` },
    { kind: 'text', text: `The **answer** number ${n} ends.` },
  ]).flat();
  let drawn = 0;
  const sections = (await transcriptSections(items)).map((section) => ({
    ...section,
    render: (pen) => (drawn++, section.render(pen)),
  }));
  const sheet = new Sheet(sections, penOf(20));
  await sheet.toEnd(1);
  expect((await shown(sheet, 10)).slice(-2)).toEqual(['The answer number', '999 ends.']);
  expect(await sheet.find('answer number 7 ends', -1)).toBe(true);
  expect((await shown(sheet, 10)).slice(0, 2)).toEqual(['The answer number 7', 'ends.']);
  expect(drawn).toBeLessThan(30);
});

test('a long hunk keeps its line numbers from piece to piece, and fits any width', async () => {
  const lines = Array.from({ length: 1200 }, (_, n) => `${' +-'[n % 3]}汉字 ${n}`);
  const body = { kind: 'diff', path: 'a.js', hunks: [{ oldStart: 10, newStart: 20, lines }] };
  const sheet = new Sheet(bodySections(body), penOf(20));
  await sheet.toEnd(1);
  const { rows } = await sheet.window(2);
  expect(rows.map(({ origin }) => origin)).toEqual(['a.js:819', 'a.js:809 (removed)']);
  await sheet.usePen(penOf(12));
  expect(Math.max(...(await shown(sheet, 10)).map((row) => stringWidth(row)))).toBe(12);
});

test('a malformed card costs only itself, and a broken log shows as far as it goes', async () => {
  function* items() {
    yield { kind: 'card', outcome: 'done', card: { subject: 'x', body: { kind: 'diff' } } };
    yield { kind: 'card', outcome: 'done', card: { subject: 'y', body: { kind: 'list' } } };
    throw new Error('The log is damaged.');
  }
  const sheet = new Sheet(await transcriptSections(items()), penOf(200));
  expect(await sheet.find('damaged', 1)).toBe(true);
  expect((await shown(sheet, 9)).join('\n')).toMatch(
    /^! Cannot.*\n✓ y\n! Cannot.*\n! .*The log is damaged\.$/,
  );
});

test('a match is picked out across colours, which stay', () => {
  expect(withMatches('\x1b[31ma.B\x1b[39mc axb', '.bc', (text) => `<${text}>`)).toBe(
    '\x1b[31ma<.><B>\x1b[39m<c> axb',
  );
});

test('a search goes through all the files in both directions, and stays put if none matches', async () => {
  const files = Object.entries({ a: ['needle 1', 'hay'], b: ['hay'], c: ['needle 2', 'needle 3'] }).map(
    ([path, lines]) => {
      const hunks = [{ oldStart: 1, newStart: 1, lines: lines.map((text) => `+${text}`) }];
      return { path, change: 'added', bodies: () => [{ kind: 'diff', path, hunks }] };
    },
  );
  const pen = penOf();
  const book = new FileBook([{ label: 'all', load: () => ({ files }) }]);
  const pager = new Pager('Diff', book, pen);
  async function shows(text, pattern) {
    pager.press({ name: 'text', text });
    if (text.startsWith('/')) pager.press({ name: 'enter' });
    await expect.poll(() => unstyled(pager.rows(pen, 24, false).join('\n'))).toMatch(pattern);
  }
  await shows('/needle', /▸ A a[^]*▸ 1 \+ needle 1/);
  await shows('n', /▸ A c[^]*▸ 1 \+ needle 2/);
  await shows('nn', /▸ A a[^]*▸ 1 \+ needle 1/);
  await shows('N', /▸ A c[^]*▸ 2 \+ needle 3/);
  await shows('/pin', /▸ A c[^]*▸ 2 \+ needle 3[^]*No match for "pin"/);
});
