import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { rebuildRequests } from '../../../src/cli/log-replay.ts';
import { textOf, userMessage } from '../../../src/contracts/message.ts';
import { boot, calls, says } from '../../support/app.ts';
import { toolPlugin } from '../../support/tools.ts';

const echo = toolPlugin({ name: 'echo', execute: () => 'echoed' });
const logOf = (app) => join(app.ctx.host.workspaceData, `${app.agent.id}.jsonl`);
const spoken = (session) =>
  session
    .deriveMessages()
    .filter(({ source }) => source.kind !== 'context')
    .map(textOf);

/** A closed session of two turns, the first with a call. */
async function stored(options) {
  const app = await boot({
    plugins: [echo],
    model: [calls('echo', {}), says('one'), says('two')],
    ...options,
  });
  await app.prompt('first');
  await app.prompt('second');
  await app.agent.dispose();
  const path = logOf(app);
  return {
    ...app,
    id: app.agent.id,
    path,
    text: readFileSync(path, 'utf8'),
    sessions: app.ctx.get('sessions'),
  };
}
const WHOLE = ['first', '', 'echoed', 'one', 'second', 'two'];

test('a log is private JSONL: a versioned header, then contiguous events', async () => {
  const { path, text, id, workspace } = await stored();
  const [header, ...events] = text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(header).toMatchObject({ type: 'session', version: 1, id, cwd: workspace });
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index));
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('an empty session leaves no file', async () => {
  const app = await boot();
  const path = logOf(app);
  await app.close();
  expect(existsSync(path)).toBe(false);
});

test('an event is a frozen copy, and what is not JSON or out of place is refused', async () => {
  const { session } = (await boot()).agent;
  const data = { list: [1] };
  const event = session.append('plugin/note', data);
  data.list.push(2);
  expect(event).toMatchObject({ data: { list: [1] }, ignorable: true });
  expect(Object.isFrozen(event.data.list)).toBe(true);
  const { length } = session;
  for (const bad of [NaN, new Date(), [undefined], { run() {} }])
    expect(() => session.append('plugin/note', bad)).toThrow('plain JSON');
  expect(() => session.append('step/start', { turn: 1, step: 1 })).toThrow('cannot start');
  expect(() => session.append('turn/start', { turn: 2 })).toThrow('cannot start');
  expect(session.length).toBe(length);
});

test('an observer can neither append nor undo', async () => {
  const app = await boot();
  app.ctx.on('session/event', (session) => session.append('plugin/echo', {}));
  app.agent.session.append('plugin/note', {});
  expect([app.events('plugin/note'), app.events('plugin/echo')]).toEqual([[{}], []]);
  expect(app.errors).toMatchObject([{ code: 'REENTRANT_APPEND' }]);
});

test('a replacement hides a span from the model, also after a resume', async () => {
  const { sessions, id } = await stored();
  const session = sessions.open(id);
  const nodes = [...session.events()].filter(({ surfaceOp }) => surfaceOp);
  const replace = (start, end) =>
    session.append('user/message', userMessage('summary'), { surfaceOp: { op: 'replace', start, end } });
  replace(nodes[0].seq, nodes.at(-3).seq);
  expect(() => replace(nodes[0].seq, nodes[1].seq)).toThrow('not there');
  await session.close();
  expect(spoken(sessions.open(id))).toEqual(['summary', 'second', 'two']);
});

test('a restore brings hidden messages back, also after a resume', async () => {
  const { sessions, id } = await stored();
  const session = sessions.open(id);
  const nodes = session.surface();
  const surfaceOp = { op: 'replace', start: nodes[0].seq, end: nodes.at(-1).seq };
  const summary = session.append('user/message', userMessage('summary'), { surfaceOp });
  session.append('surface/restore', { seqs: session.surfaceBefore(summary.seq) });
  expect(spoken(session)).toEqual(WHOLE);
  await session.close();
  expect(spoken(sessions.open(id))).toEqual(WHOLE);
});

test('a fold sees the whole log, whether it came before the session or after', async () => {
  const { sessions, id } = await stored();
  const turns = () =>
    sessions.fold({ init: () => 0, apply: (count, { type }) => count + (type === 'turn/start') });
  const early = turns();
  const session = sessions.open(id);
  session.append('turn/start', { turn: 3 });
  expect([early(session), turns()(session)]).toEqual([3, 3]);
});

test('cut at any byte, a log opens with every call answered, and goes on cleanly', async () => {
  // Few tools keep the log short, and a folder in memory spares thousands of syncs.
  const { sessions, id, path, text, notices, ctx } = await stored({
    rows: [{ id: 'prompt', disabled: true }],
    settings: { agent: 'echo' },
    homeFiles: { '.dsh/agents/echo.yml': 'tools: [echo]' },
    ...(existsSync('/dev/shm') && { parent: '/dev/shm' }),
  });
  const ends = [...text.matchAll(/\n/g)].map(({ index }) => index);
  const codes = new Set();
  for (let cut = ends[0]; cut <= text.length; cut++) {
    writeFileSync(path, text.slice(0, cut));
    const session = sessions.open(id);
    const blocks = session.deriveMessages().flatMap(({ content }) => content);
    const count = (type) => blocks.filter((block) => block.type === type).length;
    expect(count('tool-result')).toBe(count('tool-call'));
    codes.add(session.last('tool/result')?.data.error?.code);
    const before = spoken(session);
    expect(before.includes('echoed')).toBe(cut >= text.indexOf('\n', text.indexOf('{"type":"tool/result"')));
    session.append('user/message', userMessage('later'));
    await session.close();
    const again = sessions.open(id);
    expect(spoken(again)).toEqual([...before, 'later']);
    await again.close();
    const rebuilt = [...rebuildRequests(ctx.get('sessionStore').inspect(id), ctx.get('llm'))];
    expect(rebuilt.filter(({ mismatch }) => mismatch)).toEqual([]);
    const wholeRecords = text.slice(
      0,
      ends.findLast((end) => end <= cut),
    );
    expect(readFileSync(path, 'utf8').startsWith(wholeRecords)).toBe(true);
  }
  expect([...codes]).toEqual([undefined, 'TOOL_NOT_STARTED', 'TOOL_OUTCOME_UNKNOWN']);
  expect(notices).toEqual([]);
}, 600_000);

test.each([
  ['CRLF and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`, 0],
  ['empty lines', (text) => text.replaceAll('\n', '\n\n'), 0],
  ['zeros before a record', (text) => text.replace('\n{"type":"turn/end"', '\n\0\0\0{"type":"turn/end"'), 0],
  ['a stray line', (text) => text.replace('\n{"type":"turn/end"', '\noops\n{"type":"turn/end"'), 1],
  ['a repeated line', (text) => text.replace(/\{"type":"turn\/end".*\n/, '$&$&'), 1],
])('damage that cost no event is passed over: %s', async (_, spoil, warnings) => {
  const { sessions, id, path, text, notices } = await stored();
  writeFileSync(path, spoil(text));
  expect(spoken(sessions.open(id))).toEqual(WHOLE);
  expect(notices).toHaveLength(warnings);
});

test.each([
  ['a gap', (line) => line.slice(5), 'missing or damaged'],
  ['an unknown event', (line) => line.replace('user/message', 'future/message'), 'does not know the event'],
])('%s stops loading at its line, and a fork keeps all before it', async (_, spoil, problem) => {
  const { sessions, id, path, text } = await stored();
  const lines = text.split('\n');
  const index = lines.findLastIndex((line) => line.startsWith('{"type":"user/message"'));
  writeFileSync(path, lines.with(index, spoil(lines[index])).join('\n'));
  expect(() => sessions.open(id)).toThrow(new RegExp(`:${index + 1}: .*${problem}.*resume ${id} --fork`));
  const fork = sessions.open(await sessions.fork(id));
  expect([fork.header.parentSession, spoken(fork)]).toEqual([id, WHOLE.slice(0, 4)]);
});

test('a newer format asks for an upgrade, and the file stays as it is', async () => {
  const { sessions, id, path, text } = await stored();
  const newer = text.replace('"version":1', '"version":2').slice(0, -5);
  writeFileSync(path, newer);
  expect(() => sessions.open(id)).toThrow('Upgrade dsh');
  expect(readFileSync(path, 'utf8')).toBe(newer);
});

test('a fork cannot end inside a turn', async () => {
  const { sessions, id, text } = await stored();
  const { seq } = JSON.parse(text.split('\n').find((line) => line.includes('"step/start"')));
  await expect(sessions.fork(id, seq)).rejects.toThrow('outside a turn');
});

test('a log has one writer at a time', async () => {
  const { sessions, id } = await stored();
  const first = sessions.open(id);
  expect(() => sessions.open(id)).toThrow('is open in another dsh');
  await first.close();
  expect(spoken(sessions.open(id))).toEqual(WHOLE);
});

test('an event that is to wait comes by itself after that time, or before the next', async () => {
  const { sessions, id, path } = await stored();
  const session = sessions.open(id);
  session.appendSoon('session/title', () => ({ title: 'first' }), 60_000);
  await new Promise(setImmediate);
  expect(session.last('session/title')).toBeUndefined();
  session.appendSoon('session/title', () => ({ title: 'second' }), 5);
  await vi.waitFor(() => expect(readFileSync(path, 'utf8')).toMatch(/"first".*\n.*"second"/), 5000);
});

test('an event that is appended soon keeps its place, and is not lost to a close', async () => {
  const { sessions, id } = await stored();
  const session = sessions.open(id);
  session.appendSoon('session/title', () => ({ title: 'first' }));
  session.append('session/title', { title: 'second' });
  session.appendSoon('session/title', () => ({ title: 'third' }));
  await session.close();
  const titles = [...sessions.open(id).events()].filter(({ type }) => type === 'session/title');
  expect(titles.map(({ data }) => data.title)).toEqual(['first', 'second', 'third']);
});

test("an event that is appended soon is flushed, and its failure is no other event's", async () => {
  const { ctx, sessions, id, path } = await stored();
  const reported = [];
  ctx.on('kernel/error', (error) => reported.push(error.message));
  const session = sessions.open(id);
  session.appendSoon('session/title', () => {
    throw new Error('No title.');
  });
  session.append('session/title', { title: 'first' });
  session.appendSoon('session/title', () => ({ title: 'second' }));
  await session.flush();
  expect(readFileSync(path, 'utf8')).toMatch(/"title":"first".*\n.*"title":"second"/);
  expect(reported).toEqual(['No title.']);
  await session.close();
  expect(() => session.appendSoon('session/title', () => ({ title: 'late' }))).toThrow('is closed');
});

test('a failed write blocks the tool and the request, and reaches the user', async () => {
  let ran = false;
  const spoilLog = () => (appendFileSync(logOf(app), 'foreign'), calls('act', {}));
  const app = await boot({
    plugins: [toolPlugin({ name: 'act', execute: () => (ran = true) })],
    model: [spoilLog],
  });
  const errors = [];
  app.ctx.on('agent/error', (_, error) => errors.push(error.message));
  await app.prompt();
  await app.prompt();
  expect([ran, app.requests.length]).toEqual([false, 1]);
  expect(errors[0]).toContain('Cannot save the session');
  await app.agent.dispose();
  expect(app.errors).toEqual([]);
});

test('a fork keeps what came after the last turn, and an open turn', async () => {
  const { sessions, id } = await stored();
  const session = sessions.open(id);
  session.append('permission/preset', { preset: 'read-only' });
  session.append('turn/start', { turn: 3 });
  session.append('user/message', userMessage('open'));
  const fork = sessions.open(await sessions.fork(id));
  expect([
    spoken(fork),
    fork.last('permission/preset').data.preset,
    fork.last('turn/end').data.reason.kind,
  ]).toEqual([[...WHOLE, 'open'], 'read-only', 'interrupted']);
});
