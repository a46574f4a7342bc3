import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { MarkdownStream } from '../../src/ui/markdown/stream.ts';
import { penOf, unstyled } from './pens.ts';

async function render(pieces, pen = penOf(), previews = false) {
  const stream = new MarkdownStream();
  const rows = [];
  for (const piece of [pieces].flat()) {
    rows.push(...(await stream.push(piece, pen)));
    if (previews) await stream.preview(pen);
  }
  return [...rows, ...(await stream.end(pen))];
}
const plain = async (text, columns) => unstyled((await render(text, penOf(columns))).join('\n'));

const LINES = [
  ...[
    '',
    '',
    '',
    '# Title',
    'Underlined',
    '===',
    '---',
    'Some **bold** and `code` text',
    '*open emphasis',
    'closed*',
  ],
  ...[
    '- item',
    '  - nested',
    '1. first',
    '10. tenth',
    '   continued',
    '- [ ] task',
    '> quote',
    '>> deeper',
    '    indented',
  ],
  ...['```ts', '```', '  ```py', '  ```', '~~~', '````', '/* comment', '*/ const a = `x', 'y`;', '"""doc'],
  ...[
    '| a | b |',
    '|---|--:|',
    '| 梨子 | 👍🏽 two words |',
    '[link](http://x.test)',
    '[ref]: http://y.test',
    '<div>',
  ],
  ...[
    'tab\there',
    'red \x1b[31mtext\x1b[0m',
    'a rather long line of prose that has to wrap in any narrow window at all',
  ],
];

test('Markdown streamed in random pieces ends up the same as when rendered at once', async () => {
  const documents = fc.tuple(
    fc.array(fc.constantFrom(...LINES), { maxLength: 30, size: 'max' }),
    fc.constantFrom('\n', '\r\n'),
  );
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(documents, sizes, fc.constantFrom(20, 80), async ([lines, ending], lengths, columns) => {
      const text = lines.join(ending);
      const pieces = [];
      for (let at = 0; at < text.length;)
        pieces.push(text.slice(at, (at += lengths[pieces.length % lengths.length])));
      const pen = penOf(columns);
      expect(await render(pieces, pen, true)).toEqual(await render(text, pen));
    }),
    { seed: 6, numRuns: 200 },
  );
});

test('blocks keep their shape, and code has no indent even in a list', async () => {
  const source = [
    '# Plan\nSee **this**, ~5 of ~/x and [docs](http://x.test).\n',
    '1. One item that is long enough to wrap around\n   - [x] inner\n\n2. Two\n\n   ```js\n   if (a)\n   \tb();\n   ```\n',
    '> quoted &amp; \\*kept\\*\n',
    '| Name | Qty |\n|---|--:|\n| 梨 | 3 |\n',
  ];
  expect(await plain(source.join('\n'), 40)).toBe(`Plan
See this, ~5 of ~/x and docs
(http://x.test).

1. One item that is long enough to wrap
   around
   [x] inner

2. Two

\`\`\`js
if (a)
\tb();
\`\`\`

│ quoted & *kept*

Name  Qty
────  ───
梨      3`);
});

test('a table wraps its cells, and becomes records before words would split', async () => {
  const table = '| Package | Purpose |\n|---|---|\n| eventsource-parser | reads the stream of a model |';
  expect(await plain(table, 36)).toContain(
    'eventsource-parser  reads the stream\n                    of a model',
  );
  expect(await plain(table, 27)).toContain('eventsource-parser  reads');
  expect(await plain(table.replace('stream', 'responses'), 27)).toMatch(
    /^Package: eventsource-parser\nPurpose: reads/,
  );
});

test('code settles line by line, unwrapped, and a comment keeps its colour across lines', async () => {
  const pen = penOf(20);
  const stream = new MarkdownStream();
  const long = `let ${'x'.repeat(50)};`;
  expect((await stream.push(`\`\`\`ts\n${long}\n/* one\nlet`, pen)).map(unstyled)).toEqual([
    '```ts',
    long,
    '/* one',
  ]);
  const [inside, , after] = await stream.push(' two\n*/\nlet\n', pen);
  expect(inside).toBe(pen.theme.comment('let two'));
  expect(after).toBe(pen.theme.keyword('let'));
});

test('long paragraphs and lists settle before they end', async () => {
  for (const prefix of ['', '- ']) {
    const lines = Array.from({ length: 100 }, (_, n) => `${prefix}line ${n}\n`);
    expect((await new MarkdownStream().push(lines.join(''), penOf())).length).toBeGreaterThan(90);
  }
});

test('prose fits the window in cells, whatever it holds', async () => {
  for (const text of ['汉字'.repeat(50), '*a '.repeat(34_000), `${'>'.repeat(9000)} deep`]) {
    const rows = await render(text, penOf(21));
    expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(21);
    expect(unstyled(rows.join('')).replace(/[│>\s]/g, '')).toBe(text.replace(/[>\s]/g, ''));
  }
});

test('no escape gets through, not even as a character reference', async () => {
  const rows = await render(
    'a\x1b[2Jb &#27;[2J [x&#27;](http://x/&#27;[2J) <http://y/&#27;> `&#7;`',
    penOf(200, 'ansi', false),
  );
  expect(rows.join('').replace(/\x1b\[\d+m/g, '')).not.toMatch(/[\0-\x1f]/);
});
