import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { reminder, textOf } from '../../../src/contracts/message.ts';
import { boot, calls, says } from '../../support/app.ts';

const files = {
  'src/cart.js': 'one\ntwo\nthree\nfour\n',
  'src/lib/money.js': 'cents\n',
  'cart/index.js': '',
  'docs/my notes.md': 'spaced\n',
  'big.txt': 'a line of text\n'.repeat(100_000),
  'blob.bin': '\0\0\0',
  '.ignore': 'built\n',
  'built/out.js': '',
};

const attachments = (app) => app.events('user/message').filter(({ source }) => source.name === 'mentions');
const notices = (app) => attachments(app).map(({ source }) => source.notice);

describe('attaching', () => {
  test.each([
    ['Look at @src/cart.js.', 'Attached src/cart.js', '1: one\n2: two\n3: three\n4: four'],
    ['(@src/cart.js:2-3)', 'Attached src/cart.js:2-3', '<content>\n2: two\n3: three\n\n'],
    ['看看@src/cart.js的内容', 'Attached src/cart.js', '1: one'],
    ['@src/cart.js and @src/cart.js, again', 'Attached src/cart.js', '1: one'],
    ['@"docs/my notes.md" please', 'Attached docs/my notes.md', 'spaced'],
    ['@docs/my\\ notes.md', 'Attached docs/my notes.md', 'spaced'],
    ['@src/', 'Attached src/ · 2 names', 'cart.js\nlib/'],
    ['@big.txt', 'Attached big.txt · lines 1-2000', 'Use offset=2001'],
    ['@blob.bin', expect.stringMatching(/^Could not attach blob.bin: .*binary/), 'binary'],
    ['@src/cart.js:9', expect.stringContaining('past the end'), 'past the end'],
    ['@src/cart.js:3-1', expect.stringContaining('runs upwards'), 'runs upwards'],
  ])('%s', async (text, notice, content) => {
    const app = await boot({ files });
    await app.prompt(text);
    expect(notices(app)).toEqual([notice]);
    expect(app.requests[0].messages.slice(-2).map(textOf)).toEqual([text, expect.stringContaining(content)]);
  });

  test('words that name nothing stay words, however many, and a real one after them counts', async () => {
    const app = await boot({ files });
    const log = Array.from(
      { length: 2000 },
      (_, line) => `at @scope/pkg${line} me@src @/ @. @${'x'.repeat(300)}`,
    );
    await app.prompt(`${log.join('\n')}\n@a\0b see @src/cart.js`);
    expect(notices(app)).toEqual(['Attached src/cart.js']);
  });

  test("only a person's message attaches", async () => {
    const app = await boot({ files });
    app.agent.inject(reminder('test', '@src/cart.js'));
    await app.prompt();
    expect(notices(app)).toEqual([]);
  });

  test('an attached file may be edited at once', async () => {
    const edit = calls('edit', { file_path: 'src/cart.js', old_string: 'two', new_string: '2' });
    const app = await boot({ files, model: [edit, says('Done.')] });
    await app.prompt('Fix @src/cart.js');
    expect(app.read('src/cart.js')).toBe('one\n2\nthree\nfour\n');
  });

  test('a picture goes as a picture, and the line says if the model cannot see it', async () => {
    const picture = sharp({ create: { width: 40, height: 20, channels: 3, background: 'red' } });
    const app = await boot({ files: { 'a.png': await picture.png().toBuffer(), 'b.png': 'text' } });
    await app.prompt('@a.png @b.png');
    expect(notices(app)).toEqual([
      'Attached a.png · 40×20 · this model is not known to see images',
      expect.stringMatching(/^Could not attach b.png/),
    ]);
    expect(attachments(app)[0].content[1]).toMatchObject({ type: 'image', name: 'a.png' });
  });

  test.each([{ toolMode: 'code' }, { agent: 'minimal' }])(
    'files and pictures attach under %o',
    async (settings) => {
      const picture = sharp({ create: { width: 4, height: 2, channels: 3, background: 'red' } });
      const app = await boot({
        files: { 'a.txt': 'one', 'a.png': await picture.png().toBuffer() },
        settings,
      });
      await app.prompt('@a.txt @a.png');
      expect(notices(app)).toEqual([
        expect.stringMatching(/^Attached a.txt/),
        expect.stringMatching(/^Attached a.png/),
      ]);
    },
  );

  test('hidden files and deny rules hold', async () => {
    const app = await boot({ files, settings: { deny: ['read(src/lib/**)'] } });
    mkdirSync(join(app.userHome, '.ssh'));
    writeFileSync(join(app.userHome, '.ssh/canary'), 'tweet');
    await app.prompt('@~/.ssh/canary @src/lib/money.js');
    expect(notices(app)).toEqual([expect.stringMatching(/^Could not/), expect.stringMatching(/^Could not/)]);
    expect(JSON.stringify(app.requests)).not.toMatch(/tweet|cents/);
  });

  test('hooks and deny rules hold for a folder as for a file', async () => {
    const hook = { matcher: 'Read', hooks: [{ type: 'command', command: '! grep -q /lib || exit 2' }] };
    const app = await boot({
      files: { ...files, 'private/plans.txt': '' },
      homeFiles: { '.claude/settings.json': JSON.stringify({ hooks: { PreToolUse: [hook] } }) },
      settings: { deny: ['read(private/**)'] },
    });
    await app.prompt('@src/lib/ @private/');
    expect(notices(app)).toEqual([
      expect.stringMatching(/hook blocked/),
      expect.stringMatching(/^Could not/),
    ]);
    expect(JSON.stringify(app.requests)).not.toMatch(/money\.js|plans\.txt/);
  });

  test('a message takes twenty attachments, and says where it stopped', async () => {
    const names = Array.from({ length: 25 }, (_, index) => `f${index}.txt`);
    const app = await boot({ files: Object.fromEntries(names.map((name) => [name, name])) });
    await app.prompt(names.map((name) => `@${name}`).join(' '));
    expect(notices(app).slice(19)).toEqual(['Attached f19.txt', expect.stringContaining('from @f20.txt on')]);
  });
});

describe('suggesting', () => {
  const suggest = async (app, query) =>
    (await app.ctx.get('mentions').suggest(app.agent, query, 5, new AbortController().signal)).map(
      ({ text }) => text,
    );

  test('names come first, and what is ignored or outside completes by folder', async () => {
    const app = await boot({ files });
    writeFileSync(join(app.userHome, 'todo.md'), '');
    expect(await suggest(app, 'CART')).toEqual(['cart/', 'src/cart.js', 'cart/index.js']);
    expect(await suggest(app, 'slm')).toEqual(['src/lib/money.js']);
    expect(await suggest(app, 'src/')).toEqual(['src/lib/', 'src/cart.js', 'src/lib/money.js']);
    expect(await suggest(app, 'out.js')).toEqual([]);
    expect(await suggest(app, 'built/')).toEqual(['built/out.js']);
    expect(await suggest(app, '~/tod')).toEqual(['~/todo.md']);
  });

  test('a name that macOS saved completes from the letters that a keyboard types', async () => {
    const name = 'Résumé.txt'.normalize('NFD');
    expect(await suggest(await boot({ files: { [name]: '' } }), 'résu')).toEqual([name]);
  });

  test("a plugin's source takes part, and one that fails costs only its own answers", async () => {
    const apply = ({ mentions }) => {
      const attach = (text) => (text === 'db:cart' ? [{ type: 'text', text: 'rows' }] : undefined);
      mentions.register({ name: 'db', suggest: () => [{ text: 'db:cart' }], attach });
      mentions.register({ name: 'broken', suggest: () => Promise.reject(new Error('no')), attach });
    };
    const app = await boot({ files, plugins: [{ inject: ['mentions'], apply }] });
    expect(await suggest(app, 'money')).toEqual(['db:cart', 'src/lib/money.js']);
    await app.prompt('@db:cart');
    expect(textOf(attachments(app)[0])).toContain('rows');
  });
});
