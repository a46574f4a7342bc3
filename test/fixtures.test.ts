// What earlier versions stored must open whole. The files in fixtures/ are never written again.
import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { rebuildRequests } from '../src/cli/log-replay.ts';
import { textOf } from '../src/contracts/message.ts';
import { workspaceFolder } from '../src/util/paths.ts';
import { boot } from './support/app.ts';
import { makePlace } from './support/folders.ts';
import { testWithSqlite } from './support/needs.ts';

const SAVED_RULES = ['network(git fetch --dry-run; seq 700)'];

function bootOn(fixture, options) {
  const place = makePlace();
  cpSync(`test/fixtures/${fixture}`, workspaceFolder(place.home, place.workspace), { recursive: true });
  return boot({ place, ...options });
}

test('a log of format 1 resumes, and its requests verify', async () => {
  const app = await bootOn('format-1', { resume: 'vczwyhc0d41m' });
  const { session, inbox } = app.agent;
  const said = session
    .deriveMessages()
    .filter(({ source }) => source.kind !== 'context' || source.name === 'compaction');
  expect(said.map(textOf)).toEqual([
    expect.stringMatching(/The sign in cart\.js is fixed\..*Fix the total\./s),
    'Fixed 深度.',
    'Second.',
    'Second answer.',
    'Fourth.',
    'Fourth answer.',
  ]);
  expect([inbox['next-step'].map(textOf), session.last('todo/write').data.todos[0].content]).toEqual([
    ['A waiting note.'],
    'Fix the total',
  ]);

  await app.prompt();
  const rebuilt = [...rebuildRequests(app.ctx.get('sessionStore').inspect(session.id), app.ctx.get('llm'))];
  expect(rebuilt.map(({ mismatch }) => mismatch)).toEqual(Array(10).fill(undefined));
});

test('a JSON store of format 1 opens', async () => {
  expect(await (await bootOn('format-1')).ctx.get('rules').remembered()).toEqual(SAVED_RULES);
});

testWithSqlite('an SQLite store of format 1 opens', async () => {
  const app = await bootOn('format-1', { rows: [{ id: 'storage', config: { backend: 'sqlite' } }] });
  expect(await app.ctx.get('rules').remembered()).toEqual(SAVED_RULES);
});
