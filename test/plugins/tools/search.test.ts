import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../../support/folders.ts';
import { testWithSandbox as test } from '../../support/needs.ts';
import { bootShell } from '../../support/shell.ts';

const files = {
  '.gitignore': 'dist\n*.gen.ts\n',
  '.github/ci.yml': 'needle\n',
  'a.ts': 'one\r\nneedle -x\r\n',
  'src/b.ts': 'needle 深度\n',
  'src/b.gen.ts': 'needle\n',
  'src/deep/odd\nname.tsx': 'needle\n',
  'dist/c.ts': 'needle\n',
  'app/(shop)/[id]/page.vue': '',
  'data.bin': 'needle\0',
};

test('glob matches at any depth, newest first, and skips what git ignores unless it is named', async () => {
  const app = await bootShell({ files, git: true });
  utimesSync(join(app.workspace, 'a.ts'), 1, 1);
  utimesSync(join(app.workspace, 'src/b.ts'), 2, 2);
  const glob = async (pattern, path) => (await app.call('glob', { pattern, path })).text;
  expect(await glob('*.{ts,tsx}')).toBe('"src/deep/odd\\nname.tsx"\nsrc/b.ts\na.ts');
  expect(await glob('src/*.ts')).toBe('src/b.ts');
  expect(await glob('./*.ts')).toBe('a.ts');
  expect(await glob('*.ts', 'src')).toBe('src/b.ts');
  expect(await glob(`${app.workspace}/**/*.yml`)).toBe('.github/ci.yml');
  expect(await glob('src/*.ts', 'src')).toBe('src/b.ts');
  expect(await glob('app/(shop)/[id]/*.vue')).toBe('app/(shop)/[id]/page.vue');
  expect(await glob('**/(shop)/**')).toBe('app/(shop)/[id]/page.vue');
  for (const pattern of ['*.yml, *.vue', '*.@(yml|vue)'])
    expect((await glob(pattern)).split('\n')).toHaveLength(2);
  expect(await glob('dist/**')).toBe('dist/c.ts');
  expect([await glob('HEAD'), await glob('absent/*.ts')]).toEqual(['No files found', 'No files found']);
  expect(await glob('*', 'absent')).toBe('Error: absent does not exist.');
});

test('grep lists matches under each path, and obeys .gitignore with no repository too', async () => {
  const app = await bootShell({ files });
  const grep = async (pattern, args) => (await app.call('grep', { pattern, ...args })).text;
  expect(await grep('needle')).toBe(
    '.github/ci.yml\nLine 1: needle\n\na.ts\nLine 2: needle -x\n\nsrc/b.ts\nLine 1: needle 深度\n\n"src/deep/odd\\nname.tsx"\nLine 1: needle',
  );
  expect(await grep('-x$')).toBe('a.ts\nLine 2: needle -x');
  expect(await grep('needle', { include: 'src/**/*.ts' })).toBe('src/b.ts\nLine 1: needle 深度');
  expect(await grep('needle', { include: '!*.ts*' })).toBe('.github/ci.yml\nLine 1: needle');
  expect(await grep('needle', { path: 'data.bin' })).toContain('binary');
  expect([await grep("it's $(absent)"), await grep('needle', { include: '*.py' })]).toEqual([
    'No matches found',
    'No matches found',
  ]);
  expect(await grep('(')).toMatch(/^Error: regex parse error/);
});

test('overflow is saved where the model can read it', async () => {
  const app = await bootShell({
    files: {
      many: Array.from({ length: 300 }, (_, n) => `hit ${n + 1}`).join('\n'),
      flood: 'x\n'.repeat(500_000),
    },
  });
  const { text, card } = await app.call('grep', { pattern: 'hit' });
  const [, file_path] = /Line 250: hit 250\n\n\(Showing 250 of 300\. .*read (\S+)\.\)$/.exec(text);
  expect([card.detail, (await app.call('read', { file_path })).text]).toEqual([
    '300 hits',
    expect.stringContaining('hit 300'),
  ]);
  expect((await app.call('grep', { pattern: 'x' })).text).toContain('Showing 250 of at least');
});

test('a search sees nothing that the sandbox hides', async () => {
  const options = { homeFiles: { '.ssh/id': 'canary\n' } };
  const search = async (app) =>
    (await app.call('grep', { pattern: 'canary', path: '~', include: 'id' })).text;
  expect(await search(await bootShell(options))).toBe('No matches found');
  expect(
    await search(await bootShell({ ...options, settings: { permission: 'danger-full-access' } })),
  ).toContain('Line 1: canary');
});

test('a long line is cut around its match', async () => {
  const app = await bootShell({ files: { min: `${'深'.repeat(900)}needle${'x'.repeat(900)}` } });
  writeFiles(app.workspace, { old: Buffer.from(`${'\xe9'.repeat(900)}pin${'x'.repeat(900)}`, 'latin1') });
  expect((await app.call('grep', { pattern: 'pin' })).text).toMatch(/^old\nLine 1: …\ufffd+pinx+…$/);
  expect((await app.call('grep', { pattern: 'needle' })).text).toMatch(/^min\nLine 1: …深+needlex+…$/);
});

test('glob puts the newest first also among thousands of files', async () => {
  const app = await bootShell();
  const command =
    'seq 6000 | xargs touch -t 202001010000; touch -t 202201010000 5999; touch -t 202101010000 17';
  await app.call('bash', { command });
  expect((await app.call('glob', { pattern: '*' })).text).toMatch(/^5999\n17\n[^]*Showing 100 of 6000\./);
});

test('grep finds text in legacy encodings, and takes no UTF-8 for it', async () => {
  const hex = (text) => Buffer.from(text, 'hex');
  const app = await bootShell({
    files: {
      latin: Buffer.from('le caf\xe9 noir\r\n', 'latin1'),
      gbk: hex('613dd6d0cec43b0a'), // a=中文;
      sjis: hex('955c8ea60a'), // 表示
      cyrillic: hex('cff0e8e2e5f20a'), // Привет
      // The first byte of 门 is é in Latin-1.
      utf8: 'le café noir\ncaf门\nx=é;\n',
    },
  });
  async function hits(pattern) {
    const { text } = await app.call('grep', { pattern });
    return text.replace(/\n?Line (\d+).*/g, ':$1').replace(/\n+/g, ' ');
  }
  for (const pattern of [
    'café',
    '(?i)CAFÉ',
    'caf. noir',
    'le.*noir',
    'caf[èé]',
    'le \\w+ n',
    '\\bcafé\\b',
    'caf\\xe9',
    'f[^e] ',
  ])
    expect([pattern, await hits(pattern)]).toEqual([pattern, 'latin:1 utf8:1']);
  const others = {
    中文: 'gbk:1',
    '=[一-龥]{2};': 'gbk:1',
    '^表示$': 'sjis:1',
    '(?i)привет': 'cyrillic:1',
    'caf\ufffd ': 'latin:1',
  };
  for (const [pattern, expected] of Object.entries(others))
    expect([pattern, await hits(pattern)]).toEqual([pattern, expected]);
  for (const pattern of ['cafè', 'x=..;', 'x=.{2};']) expect(await hits(pattern)).toBe('No matches found');
  expect(await hits('(é.')).toMatch(/regex parse error.*\(é\./);
});

test('grep numbers the lines of a file with lone CRs as read does', async () => {
  const text = 'one\rneedle a\r\rcaf\xe9 needle b\r';
  const app = await bootShell({
    files: {
      'mac.csv': Buffer.from(text, 'latin1'),
      'wide.csv': Buffer.from(`\ufeff${text}`, 'utf16le'),
      'long.csv': `${'padding\r'.repeat(20_000)}needle c\r`,
      'progress.log': '1%\rneedle d\nneedle e\n',
    },
  });
  const grep = async (path, pattern = 'needle') => (await app.call('grep', { pattern, path })).text;
  expect(await grep('mac.csv')).toBe('mac.csv\nLine 2: needle a\nLine 4: caf\ufffd needle b');
  expect(await grep('wide.csv', 'b$')).toBe('wide.csv\nLine 4: café needle b');
  expect(await grep('long.csv')).toBe('long.csv\nLine 20001: needle c');
  expect(await grep('progress.log')).toMatch(/Line 1: 1%.*needle d\nLine 2: needle e/s);
  expect((await grep('.')).match(/^Line/gm)).toHaveLength(7);
});
