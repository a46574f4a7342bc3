/* global document, window, getComputedStyle */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { marked } from 'marked';
import { expect, onTestFinished, test } from 'vitest';
import { boot, says } from '../../support/app.ts';
import { makePlace } from '../../support/folders.ts';
import { diffCard, storeSession } from '../../support/history.ts';
import { testWith } from '../../support/needs.ts';

const outputCard = (subject, text) => ({ subject, body: { kind: 'output', text, lines: 1 } });

async function exported(place, id, format) {
  const outcome = { pieces: [] };
  try {
    for await (const piece of (await boot({ place })).ctx.get('sessionExport').render(id, format))
      outcome.pieces.push(piece);
  } catch (error) {
    outcome.error = error;
  }
  return { ...outcome, text: outcome.pieces.join('') };
}

test('Markdown has every turn whole, and no content breaks out of its place', async () => {
  const place = makePlace();
  const printed = `\`\`\`\n# not a heading\n${'line\n'.repeat(50)}end`;
  const cards = [
    outputCard('rm *.o *.a', `\x1b[31m${printed}`),
    diffCard('a.js'),
    outputCard('cd a\nmake', ''),
  ];
  const { id } = await storeSession(place, '# Fix <b>\n```', { cards, reply: 'Cut off:\n```js\nlet' });
  for (const turn of [2, 3, 4, 5]) await storeSession(place, `Turn ${turn}`, { resume: id });
  const tokens = marked.lexer((await exported(place, id, 'markdown')).text);
  const texts = (type) => tokens.filter((token) => token.type === type).map(({ text }) => text);
  expect(texts('heading')).toEqual(['\\# Fix \\<b\\> \\`\\`\\`', ...Array(5).fill(['You', 'dsh']).flat()]);
  expect(texts('code')).toEqual([printed, '@@ -1 +1 @@\n-old\n+new', 'cd a\nmake', 'let']);
  // A slow call also shows its time.
  expect(texts('paragraph').map((text) => text.split(' · ')[0])).toContain('✓ rm \\*.o \\*.a');
});

test('jsonl is the log, and a long document comes in pieces', async () => {
  const place = makePlace();
  const { id, path } = await storeSession(place, 'Go', {
    cards: Array.from({ length: 6 }, (_, n) => outputCard(`run ${n}`, 'x'.repeat(40_000))),
  });
  expect((await exported(place, id, 'jsonl')).text).toBe(readFileSync(path, 'utf8'));
  const { pieces } = await exported(place, id, 'html');
  expect(pieces.length).toBeGreaterThan(2);
  expect(pieces.filter((piece) => !piece.endsWith('\n'))).toEqual([]);
});

test('a log that is damaged or unfinished gives a whole document that says so', async () => {
  const place = makePlace();
  const { id, path } = await storeSession(place, 'Go', { reply: 'First answer' });
  await storeSession(place, 'Again', { resume: id, reply: 'Second answer' });
  const whole = readFileSync(path, 'utf8');
  writeFileSync(path, whole.slice(0, whole.lastIndexOf('{"type":"assistant/message"')));
  expect((await exported(place, id, 'text')).text).toMatch(
    /Second answer\n\n! The log ends before this turn does/,
  );
  writeFileSync(path, whole.replace(/\{"type":"turn\/end".*\n/, ''));
  const { text, error } = await exported(place, id, 'json');
  expect(JSON.parse(text).items).toMatchObject([
    { text: 'Go' },
    { text: 'First answer' },
    { level: 'error' },
  ]);
  expect(error.code).toBe('LOG_DAMAGED');
});

test('/export writes a new file in the format that its name gives, and replaces none', async () => {
  const app = await boot({ files: { 'mine.md': 'mine' }, model: [says('The answer')] });
  const run = async (input) =>
    (await app.ctx.get('commands').parse(app.agent, input).run(AbortSignal.any([]))).text;
  expect(await run('/export')).toMatch(/nothing to export/);
  await app.prompt();
  const name = `dsh-${app.agent.id}`;
  expect(await run('/export')).toBe(`Exported to ${name}.md`);
  for (const input of ['/export', '/export HTML', '/export my page.HTML']) await run(input);
  expect(await run('/export mine.md')).toMatch(/mine\.md exists/);
  expect(await run('/export a.pdf')).toMatch(/must end in/);
  expect(await run('/export absent/a.md')).toMatch(/Cannot create/);
  expect(readdirSync(app.workspace).sort()).toEqual([
    `${name}-2.md`,
    `${name}.html`,
    `${name}.md`,
    'mine.md',
    'my page.HTML',
  ]);
  expect([app.read('mine.md'), app.read(`${name}.md`), app.read('my page.HTML')]).toEqual([
    'mine',
    expect.stringContaining('\nThe answer\n'),
    expect.stringContaining('<p>The answer</p>'),
  ]);
});

testWith('chromium')(
  'in a browser, all content of the page is text, and the page loads and runs nothing',
  async () => {
    const asked = [];
    const canary = createServer((request, response) => (asked.push(request.url), response.end()));
    await once(canary.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void canary.close());
    const url = `http://127.0.0.1:${canary.address().port}`;
    const markup = `</title><script>ran=1</script><img src="${url}/img" onerror="ran=1">`;
    const reply = [
      markup,
      `<pre>\n${markup}`,
      `Inline <code> ${markup} and <kbd><img src=${url}/raw `,
      `![picture](${url}/picture) [a](javascript:ran=1) [b](java&#115;cript:ran=1) [c](data:text/html,x) [d](../secret) <vbscript:x>`,
      `[**good**](${url}/page?a="b" "x\\" onclick=\\"ran=1")`,
      `\`\`\`"><script>\n${markup}\n\`\`\``,
      '| a |\n|--:|\n| b |\n\n- [x] done',
    ].join('\n\n');
    const place = makePlace();
    const cards = [outputCard(markup, markup), diffCard(markup, [`+${markup}`])];
    const { id } = await storeSession(place, markup, { reply, cards, reasoning: markup });
    await storeSession(place, 'Nest', { resume: id, reply: `${'>'.repeat(20_000)} deep` });
    const file = join(place.root, 'page.html');
    writeFileSync(file, (await exported(place, id, 'html')).text);

    const { chromium } = await import('playwright-core');
    const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
    const browser = await chromium.launch({
      executablePath,
      env: place.env,
      args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const complaints = [];
    page.on('console', (message) => complaints.push(message.text()));
    await page.goto(pathToFileURL(file).href);
    const seen = await page.evaluate(() => {
      const elements = [...document.body.querySelectorAll('*')];
      return {
        tags: [...new Set(elements.map(({ localName }) => localName))].sort().join(' '),
        attributes: [...new Set(elements.flatMap((element) => element.getAttributeNames()))].sort().join(' '),
        links: [...new Set([...document.links].map(({ href }) => href))],
        parts: ['.user', '.reply', '.thought p', '.body', '.body .added:last-child', 'pre code'].map(
          (selector) => document.querySelector(selector).textContent.trim().split('\n')[0],
        ),
        userBorder: getComputedStyle(document.querySelector('.user')).borderLeftWidth,
      };
    });
    expect(seen).toEqual({
      tags: 'a code details div h1 header li main p pre span strong summary table tbody td th thead tr ul',
      attributes: 'align class dir href open rel title',
      links: ['img', 'raw', 'picture', 'page?a=%22b%22'].map((path) => `${url}/${path}`),
      parts: Array(6).fill(markup),
      userBorder: '3px',
    });
    expect([await page.title(), complaints]).toEqual([expect.stringContaining('</title><script>'), []]);

    // The policy is a second defence, for markup that the escaping might one day miss.
    writeFileSync(file, readFileSync(file, 'utf8').replace('<main>', `<main>${markup}`));
    await page.reload();
    expect([await page.evaluate(() => 'ran' in window), asked]).toEqual([false, []]);
    expect(complaints.join()).toContain('Content Security Policy');
  },
);
