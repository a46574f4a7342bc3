import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { boot, says } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { makePlace } from '../../support/folders.ts';
import { diffCard, storeSession } from '../../support/history.ts';
import { testWithSqlite as test } from '../../support/needs.ts';

const indexOf = ({ home }) => join(home, 'cache/sessions/search.sqlite');
const marked = (pieces) => pieces.map(({ text, isMatch }) => (isMatch ? `«${text}»` : text)).join('');

async function searcher(place) {
  const { ctx } = await boot({ place });
  const { search } = ctx.get('sessionSearch');
  const ids = async (query, options) => (await search(query, options)).hits.map(({ id }) => id);
  return { search, ids, store: ctx.get('sessionStore') };
}

test('a hit has all that the picker shows, with the matches marked', async () => {
  const place = makePlace({ git: true });
  const cards = ['src/cart.js', 'test/discount.js', 'src/cart.js'].map((path) => diffCard(path));
  const { id } = await storeSession(place, 'The total is wrong with discounts.', { cards });
  await storeSession(place, 'Thanks', { resume: id, reply: 'I kept\napplyDiscount and nondiscount.' });
  const { search, store } = await searcher(place);
  await store.rename(id, 'Fix the cart');
  const { hits, total, problems } = await search('DISCOUNT');
  expect([total, problems]).toEqual([1, []]);
  const [{ title, first, last, excerpt, files, ...figures }] = hits;
  expect(figures).toEqual({
    ...store.summarize(id),
    title: undefined,
    branch: 'main',
    turns: 2,
    fileCount: 2,
  });
  expect([title, first, last, excerpt, ...files].map(marked)).toEqual([
    'Fix the cart',
    'The total is wrong with «discount»s.',
    'I kept apply«Discount» and nondiscount.',
    'The total is wrong with «discount»s.',
    'test/«discount».js',
    'src/cart.js',
  ]);
});

test('words of any script are found and marked, and syntax is plain text', async () => {
  const place = makePlace();
  const reply = `修复购物车的折扣bug。 カートを直す 장바구니를 𠮷野 Café İstanbul ΟΔΌΣ Ошибка ＡＰＩ 🎉 => NOT NEAR(a b) col:umn ${'字'.repeat(7900)}跨页词${'字'.repeat(9000)}`;
  const { id } = await storeSession(place, 'Hello', { reply, cards: [diffCard('src/a-b/c_d.ts')] });
  await storeSession(place, '车物 other');
  const { search, ids } = await searcher(place);
  const found = {
    购: '购',
    折扣: '折扣',
    购物车: '购物车',
    折扣BUG: '折扣bug',
    カート: 'カート',
    장바구니: '장바구니',
    '𠮷': '𠮷',
    cafe: 'Café',
    'cafe\u0301': 'Café',
    istanbul: 'İstanbul',
    οδος: 'ΟΔΌΣ',
    ошиб: 'Ошиб',
    api: 'ＡＰＩ',
    '🎉': '🎉',
    '=>': '=>',
    NOT: 'NOT',
    'NEAR(a': 'NEAR(a',
    '"col:umn': 'col:umn',
    '-api*': 'ＡＰＩ',
    'a-b/c_d.ts': 'a-b/c_d.ts',
    跨页词: '跨页词',
  };
  for (const [query, match] of Object.entries(found)) {
    const { hits } = await search(query);
    expect([query, hits.map((hit) => hit.id)]).toEqual([query, [id]]);
    expect(marked(hits[0].excerpt)).toContain(`«${match}»`);
  }
  for (const query of ['购车', 'hello OR other', 'hello absent', 'ello', '%', '*'])
    expect([query, await ids(query)]).toEqual([query, []]);
  expect(await ids('hello 折扣 c_d')).toEqual([id]);
  await expect(search('x'.repeat(501))).rejects.toThrow('at most 500');
  const unit = fc.oneof(
    fc.constantFrom(...'"\'*^:()[]{}+-\\$?.|, \0a购\ud83d'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  );
  const { ino, ctimeMs } = statSync(indexOf(place));
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (query) => (await ids(query)).length <= 2),
    { seed: 4, numRuns: 200 },
  );
  expect(await ids(Array.from({ length: 250 }, (_, n) => String.fromCharCode(0x4e00 + n)).join(' '))).toEqual(
    [],
  );
  expect(statSync(indexOf(place))).toMatchObject({ ino, ctimeMs });
});

test('titles rank first and then the newest, in this folder or all, page by page', async () => {
  const place = makePlace();
  const other = { ...place, workspace: join(place.root, 'other') };
  mkdirSync(other.workspace);
  const titled = await storeSession(place, 'coupon');
  const older = await storeSession(place, 'a', { reply: 'coupon' });
  const newer = await storeSession(place, 'b', { reply: 'coupon' });
  const far = await storeSession(other, 'c', { reply: 'coupon' });
  const { search, ids } = await searcher(place);
  expect(await ids('coupon')).toEqual([titled.id, newer.id, older.id]);
  expect(await ids('')).toEqual([newer.id, older.id, titled.id]);
  expect(await search('coupon', { all: true, limit: 1, offset: 1 })).toMatchObject({
    total: 4,
    hits: [{ id: far.id, cwd: other.workspace }],
  });
  expect(await search('coupon', { offset: 9 })).toMatchObject({ total: 3, hits: [] });
});

test('the index is made only by a search, and follows an open session by reading only what is new', async () => {
  const app = await boot({ model: [says('alpha'), says('beta')] });
  await app.prompt();
  expect(existsSync(indexOf(app))).toBe(false);
  const { search, ids } = await searcher(app.place);
  expect(await ids('alpha')).toEqual([app.agent.id]);
  const path = join(app.ctx.host.workspaceData, `${app.agent.id}.jsonl`);
  // Whoever read the first turn again would stop here.
  writeFileSync(path, readFileSync(path, 'utf8').replace('"turn/end"', '"turn/???"'));
  await app.prompt();
  expect(await search('alpha beta')).toMatchObject({ hits: [{ turns: 2 }], problems: [] });
});

test.each([
  ['removed', (file) => rmSync(file)],
  ['no database', (file) => writeFileSync(file, 'nonsense '.repeat(999))],
  ['cut', (file) => writeFileSync(file, readFileSync(file).subarray(0, 9000))],
  ['overwritten inside', (file) => writeFileSync(file, readFileSync(file).fill(0x55, 4096))],
  ['of another version', (file) => writeFileSync(file, readFileSync(file).fill(7, 60, 64))],
])('an index that is %s is built again', async (_, spoil) => {
  const place = makePlace();
  const { id } = await storeSession(place, 'needle');
  const { ids } = await searcher(place);
  await ids('needle');
  spoil(indexOf(place));
  expect(await ids('needle')).toEqual([id]);
});

test('a damaged log is named and searched as far as it goes, until it is mended', async () => {
  const place = makePlace();
  const { id, path, workspaceData } = await storeSession(place, 'needle');
  await storeSession(place, 'later', { resume: id });
  const whole = readFileSync(path, 'utf8');
  writeFileSync(path, whole.replace(/\{"type":"turn\/end".*\n/, ''));
  writeFileSync(join(workspaceData, 'junk.jsonl'), 'junk');
  const { search, ids } = await searcher(place);
  const { hits, problems } = await search('needle');
  expect([hits.length, await ids('later')]).toEqual([1, []]);
  expect(problems.sort()).toEqual(
    expect.arrayContaining([expect.stringContaining(path), expect.stringContaining('junk.jsonl')]),
  );
  writeFileSync(path, whole);
  rmSync(join(workspaceData, 'junk.jsonl'));
  expect(await search('later')).toMatchObject({ total: 1, problems: [] });
});

test('a deleted session leaves no word anywhere, and all that search keeps is private', async () => {
  const place = makePlace();
  const kept = await storeSession(place, 'kept');
  const { id } = await storeSession(place, 'zebra plan', { reply: 'quokka' });
  const { ids, store } = await searcher(place);
  expect(await ids('quokka')).toEqual([id]);
  await store.delete(id);
  const paths = readdirSync(place.home, { recursive: true }).map((path) => join(place.home, path));
  const files = paths.filter((path) => statSync(path).isFile());
  expect(files).toContain(indexOf(place));
  expect(files.filter((file) => /ebra|uokka/.test(readFileSync(file, 'latin1')))).toEqual([]);
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  expect(await ids('')).toEqual([kept.id]);
});

test('processes that build the index at once all find everything, once', async () => {
  const place = makePlace();
  const { path, workspaceData } = await storeSession(place, 'needle', { reply: 'word '.repeat(2000) });
  for (let copy = 1; copy < 600; copy++)
    appendFileSync(join(workspaceData, `copy${copy}.jsonl`), readFileSync(path));
  const args = ['sessions', 'search', 'needle', '--json', '--limit', '0'];
  for (const { code, stdout, stderr } of await Promise.all([1, 2, 3].map(() => runDsh(place, args)))) {
    expect([code, stderr]).toEqual([0, '']);
    expect(JSON.parse(stdout).map(({ turns }) => turns)).toEqual(Array(600).fill(1));
  }
});
