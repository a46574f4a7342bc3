import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runDsh, startDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { storeSession } from '../support/history.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSqlite } from '../support/needs.ts';
import { says } from '../support/script.ts';
import { gate } from '../support/tools.ts';

const sessions = (place, ...args) => runDsh(place, ['sessions', ...args]);
const listed = async (place, ...args) =>
  JSON.parse((await sessions(place, 'list', '--json', ...args)).stdout);

test('with no key, sessions are listed, shown, exported, renamed and deleted', async () => {
  const place = makePlace();
  expect(await listed(place)).toEqual([]);
  const away = { ...place, workspace: place.userHome };
  const far = await storeSession(away, 'Far away');
  const { id, path } = await storeSession(place, 'Fix the cart', { reply: 'It is fixed.' });
  expect(await sessions(place, 'list')).toMatchObject({
    code: 0,
    stdout: `${id}  just now  Fix the cart\n`,
    stderr: '',
  });
  expect(await listed(place, '--all')).toMatchObject([
    { id, title: 'Fix the cart', cwd: place.workspace },
    { id: far.id },
  ]);
  expect(await sessions(place, 'list', '--all', '--limit', '1')).toMatchObject({
    stdout: expect.stringContaining(place.workspace),
    stderr: expect.stringContaining('1 of 2'),
  });
  expect((await sessions(place, 'show')).stdout).toMatch(
    /^Fix the cart\n.*\n\n› Fix the cart\n\nIt is fixed\./,
  );
  expect(JSON.parse((await sessions(away, 'show', id, '--json')).stdout)).toMatchObject({
    id,
    items: { length: 3 },
  });
  expect((await sessions(away, 'export', 'fix the', '--format', 'jsonl')).stdout).toBe(
    readFileSync(path, 'utf8'),
  );
  await sessions(away, 'rename', id.slice(0, 6), 'Cart', 'total');
  expect((await sessions(away, 'export', id)).stdout).toMatch(/^# Cart total\n/);
  expect(await sessions(place, 'delete', id, 'Far aw')).toMatchObject({ code: 2, stdout: '' });
  expect((await sessions(place, 'delete', 'cart total', far.id)).stdout).toBe(
    `Deleted ${id} "Cart total"\nDeleted ${far.id} "Far away"\n`,
  );
  expect(await listed(place, '--all')).toEqual([]);
});

test.each([
  [['export', 'x', '--format', 'htlm'], /Did you mean "html"/],
  [['list', '--limit', 'many'], /whole number/],
  [['show'], /no session yet in .*--all/],
  [['delete', ''], /No session/],
  [['search'], /missing required argument/],
  [['lsit'], /Did you mean list/],
])('sessions %j says what is wrong', async (args, message) => {
  expect(await sessions(makePlace(), ...args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('a file that is no log is named, stops no listing, and is never deleted', async () => {
  const place = makePlace();
  const { id, workspaceData } = await storeSession(place, 'Good');
  const junk = join(workspaceData, 'junk.jsonl');
  writeFileSync(junk, '\0\0\0');
  mkdirSync(join(workspaceData, 'folder.jsonl'));
  expect(await sessions(place, 'list')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(`^junk .*unreadable.*\n${id} .*Good\n$`),
    stderr: expect.stringContaining(junk),
  });
  expect([(await sessions(place, 'delete', 'junk')).code, readFileSync(junk, 'utf8')]).toEqual([1, '\0\0\0']);
});

testWithSqlite('search marks its matches, and nothing that is printed can drive a terminal', async () => {
  const place = makePlace();
  const nasty = '\x1b]0;title\x07\x1b[2J\x9b1m\u202e';
  const workspace = join(place.root, `odd${nasty}`);
  mkdirSync(workspace);
  const { id } = await storeSession({ ...place, workspace }, `Hello${nasty}`, {
    reply: `The 折扣 is${nasty} wrong`,
  });
  expect(await sessions(place, 'search', '折扣')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('--all'),
  });
  const commands = [
    ['search', '--all', '折扣'],
    ['search', '--all', '--json', '折扣'],
    ['list', '--all'],
    ['list', '--all', '--json'],
    ['show', id],
    ['show', id, '--json'],
    ['export', id],
    ['export', id, '--format', 'html'],
  ];
  const outputs = [];
  for (const args of commands) outputs.push((await sessions(place, ...args)).stdout);
  expect(
    outputs.filter((output) => !output.includes('Hello') || /[\x07\x1b\x9b\u202e]/.test(output)),
  ).toEqual([]);
  expect(outputs[0]).toContain('\n    The «折扣» is wrong\n');
  expect(JSON.parse(outputs[1])).toMatchObject([
    { id, cwd: workspace, excerpt: 'The 折扣 is wrong', turns: 1 },
  ]);
});

test.each([
  ['not installed', false, /needs better-sqlite3, which is not installed.*npm install/],
  ['not compiled', true, /needs better-sqlite3, which is not built.*npm rebuild/],
])('with better-sqlite3 %s, only search fails, and it says what to do', async (_, isInstalled, message) => {
  const place = makePlace();
  const { id } = await storeSession(place, 'Fix the cart');
  const copy = join(place.root, 'dsh');
  for (const folder of ['bin', 'dist']) cpSync(folder, join(copy, folder), { recursive: true });
  mkdirSync(join(copy, 'node_modules'));
  for (const name of readdirSync('node_modules').filter((name) => name !== 'better-sqlite3'))
    symlinkSync(resolve('node_modules', name), join(copy, 'node_modules', name));
  for (const part of isInstalled ? ['package.json', 'lib'] : [])
    cpSync(join('node_modules/better-sqlite3', part), join(copy, 'node_modules/better-sqlite3', part), {
      recursive: true,
    });
  const options = { cwd: place.workspace, env: place.env, encoding: 'utf8' };
  const run = (...args) =>
    spawnSync(process.execPath, [join(copy, 'bin/dsh.js'), 'sessions', ...args], options);
  expect(run('search', 'cart')).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  expect(run('search', 'cart').stderr).toContain(` in ${copy}.`);
  for (const args of [['list'], ['show', 'fix the cart'], ['delete', id]])
    expect(run(...args)).toMatchObject({ status: 0, stdout: expect.stringContaining(id) });
});

test('a killed session is listed and continued, and resuming by title in a renamed folder moves it there', async () => {
  const place = makePlace();
  const older = await storeSession(place, 'Older');
  const newer = await storeSession(place, 'Newer');
  const { env, requests } = await serveModel([() => gate(), says('one'), says('two'), says('three')]);
  const model = ['-m', 'deepseek/deepseek-v4-pro'];
  const killed = startDsh(place, ['resume', 'older', ...model, '-p', 'killed'], { env });
  await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
  expect(await sessions(place, 'delete', older.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('open in another dsh'),
  });
  killed.child.kill('SIGKILL');
  await killed.done;
  await runDsh(place, ['-c', '-p', 'next'], { env });
  expect(JSON.stringify(requests[1].messages)).toMatch(/Older.*killed.*next/);

  const moved = { ...place, workspace: join(place.root, 'moved') };
  renameSync(place.workspace, moved.workspace);
  expect((await runDsh(moved, ['resume', 'Newer', ...model, '-p', 'here'], { env })).stderr).toContain(
    'is gone',
  );
  await runDsh(moved, ['-c', '-p', 'still'], { env });
  expect(JSON.stringify(requests[3].messages)).toMatch(/Newer.*here.*still/);
  expect(await listed(moved)).toMatchObject([{ id: newer.id, cwd: moved.workspace }]);
});
