// What earlier versions stored must open whole. The files in fixtures/ are never written again.
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { rebuildRequests } from '../src/cli/log-replay.ts';
import { textOf } from '../src/contracts/message.ts';
import { workspaceFolder } from '../src/util/paths.ts';
import { boot } from './support/app.ts';
import { runDsh } from './support/command.ts';
import { makePlace, writeFiles } from './support/folders.ts';
import { odd } from './support/mcp.ts';
import { serveModel, WIRES } from './support/model-server.ts';
import { testWithSqlite } from './support/needs.ts';
import { says } from './support/script.ts';
import { KEYS, openTerminal } from './support/terminal.ts';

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

describe('a home with every feature of format 1', () => {
  const PLANNED = 's10y45ypbwnn';
  const SESSIONS = [
    {
      id: PLANNED,
      wire: 'chat',
      requests: [10],
      shown: /Turn the minus into a plus[^]*a \+ b[^]*tool_1 got[^]*Check the orders[^]*Goal complete/,
      sent: /Small change\..*tool_1 got.*The goal is met/,
    },
    {
      id: 'twj6gk9xv4hq',
      wire: 'responses',
      requests: [3, 1],
      shown: /logo\.png[^]*Find callers[^]*Nobody calls it[^]*Red, 红色/,
      sent: /data:image\/png;base64,.*encrypted_content.*Nobody calls it/,
    },
    {
      id: '7a2jpkk97yj1',
      wire: 'messages',
      requests: [2, 1],
      shown: /Workflow[^]*The sign is wrong[^]*The audit found a wrong sign/,
      sent: /image\/png.*One agent will do.*redacted_thinking.*The sign is wrong/,
    },
  ];

  async function restore(replies = []) {
    const place = makePlace();
    const copy = (part, to) => cpSync(`test/fixtures/format-1-features/${part}`, to, { recursive: true });
    const stored = workspaceFolder(place.home, place.workspace);
    copy('home', place.home);
    copy('stored', stored);
    copy('project', place.workspace);
    // git keeps no empty folder.
    mkdirSync(join(stored, 'checkpoints/refs'));
    const model = await serveModel(replies);
    const seeing = (provider) => ({ ...provider, defaults: { images: true } });
    const config = {
      providers: { responses: seeing(model.providers.responses), messages: seeing(model.providers.messages) },
      plugins: [{ id: 'rewind', config: { keepDays: 36_500 } }],
    };
    writeFiles(place.home, { 'config.yml': JSON.stringify(config) });
    const server = odd({ count: 2 }).args;
    writeFiles(place.workspace, {
      'orders.mjs': `process.argv[2] = '${server[1]}'; await import('${pathToFileURL(server[0])}');`,
    });
    async function run(...args) {
      const { code, stdout, stderr } = await runDsh(place, args, { env: model.env });
      expect(code, stderr).toBe(0);
      return stdout;
    }
    return { place, model, run };
  }

  test.each(SESSIONS)('a session on the $wire wire exports, resumes and verifies', async (session) => {
    const { id, wire, requests, shown, sent } = session;
    const { model, run } = await restore([says('Carrying on.')]);
    expect(await run('sessions', 'export', id)).toMatch(shown);

    expect(await run('resume', id, '-p', 'Go on')).toBe('Carrying on.\n');
    expect(model.requests[0].path).toMatch(WIRES[wire].path);
    expect(model.requests[0].bytes.toString()).toMatch(sent);

    const verdicts = (await run('log', 'verify', id)).matchAll(/(\d+) requests? .*byte for byte/g);
    const [own, ...children] = requests;
    expect([...verdicts].map(([, count]) => Number(count))).toEqual([
      own + model.requests.length,
      ...children,
    ]);
  });

  test('its checkpoints rewind', async () => {
    const { place, run } = await restore();
    await run('resume', PLANNED, '-p', 'Go on');
    await run('rewind', PLANNED, '--turns', '4');
    expect(readFileSync(join(place.workspace, 'cart.js'), 'utf8')).toContain('a - b');
  });

  test('its trust, goal, reminder and input history hold', async () => {
    const { place, model, run } = await restore();
    expect(await run('mcp', 'list')).toMatch(/orders.*2 tools/);

    const dsh = openTerminal(place, ['resume', PLANNED], { env: model.env, columns: 120 });
    await dsh.ready();
    await dsh.sees('1 reminder');
    dsh.type(KEYS.up + KEYS.up);
    await dsh.until(() => expect(dsh.cursor().row).toBe('› /goal the total is right'));
    dsh.type(KEYS.ctrl('u'));
    await dsh.send('/goal');
    await dsh.sees(/Goal: the total is right\n.*complete/);
  });
});
