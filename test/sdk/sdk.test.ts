import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { start } from '../../src/sdk/index.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';
import { byTask, hangs } from '../support/team.ts';
import { gate } from '../support/tools.ts';

async function embed(replies, { place = makePlace(), ...options } = {}) {
  vi.stubEnv('HOME', place.userHome);
  const model = await serveModel(replies);
  const dsh = await start({ cwd: place.workspace, env: { ...place.env, ...model.env }, ...options });
  onTestFinished(() => dsh.close().finally(() => vi.unstubAllEnvs()));
  return { dsh, place, model, heard: () => JSON.stringify(model.requests.at(-1).messages) };
}

function scripted(scripts) {
  const row = { id: 'scripted', name: 'dsh:models/scripted', config: { script: byTask(scripts) } };
  return { model: 'scripted/test', plugins: [row] };
}

test('a turn is iterated and awaited, and its session resumes', async () => {
  const { dsh, place } = await embed([
    calls('write', { file_path: 'a.txt', content: 'A' }),
    says('Written.'),
  ]);
  const turn = dsh.prompt('Write it.');
  const types = [];
  for await (const { type } of turn) types.push(type);
  expect(types).toEqual(expect.arrayContaining(['turn/start', 'tool/result', 'assistant/chunk', 'turn/end']));
  expect(await turn).toMatchObject({ status: 'completed', text: 'Written.', filesChanged: ['a.txt'] });
  await dsh.close();
  await expect(dsh.prompt('More.')).rejects.toMatchObject({ code: 'CLOSED' });

  const again = await embed([says('I did.')], { place, resume: dsh.sessionId });
  await again.dsh.prompt('Did you?');
  expect(again.heard()).toContain('Written.');
});

test('two instances work in one folder at once, and the host keeps its listeners', async () => {
  const listeners = () => process.eventNames().map((name) => [name, process.listenerCount(name)]);
  const [before, place] = [listeners(), makePlace({ parent: '/var/tmp', git: true })];
  const worker = (name) =>
    embed([calls('bash', { command: `echo ${name} > ${name}` }), calls(name, {}), says(name)], {
      place,
      tools: [{ name, description: name, parameters: { type: 'object' }, execute: () => `From ${name}.` }],
    });
  const [a, b] = await Promise.all([worker('first'), worker('second')]);
  const results = await Promise.all([a.dsh.prompt('Go.'), b.dsh.prompt('Go.')]);
  expect(results.map(({ text }) => text)).toEqual(['first', 'second']);
  expect(readFileSync(join(place.workspace, 'second'), 'utf8')).toBe('second\n');
  expect(a.heard()).toContain('From first.');
  expect(a.model.requests[0].bytes.toString()).not.toContain('"second"');
  expect(listeners()).toEqual(before);
});

test('questions are answered, and approvals are denied unless there is a handler', async () => {
  const questions = [{ id: 'q', question: 'Which?', options: [{ label: 'Red' }, { label: 'Blue' }] }];
  const execute = vi.fn();
  const { dsh, heard } = await embed(
    [calls('ask_user_question', { questions }), calls('risky', {}), says('.')],
    {
      tools: [
        { name: 'risky', description: '.', parameters: { type: 'object' }, needsApproval: true, execute },
      ],
      onQuestion: ({ choices }) => ({ id: choices[1].id }),
    },
  );
  expect((await dsh.prompt('Go.')).denials).toMatchObject([{ tool: 'risky' }]);
  expect(heard()).toMatch(/selected[^A-Z]*Blue/);
  expect(execute).not.toHaveBeenCalled();
});

test('a schema holds for one prompt, and steering joins the turn', async () => {
  const steer = () => (dsh.steer('Make it 4.'), calls('glob', { pattern: '*' }));
  const { dsh, heard } = await embed([steer, calls('structured_output', { value: 4 }), says('Plain.')]);
  expect((await dsh.prompt('Count.', { schema: { type: 'integer' } })).output).toBe(4);
  expect(heard()).toContain('Make it 4.');
  expect(await dsh.prompt('Talk.')).toMatchObject({ status: 'completed', text: 'Plain.' });
  await expect(dsh.prompt('Count.', { schema: 5 })).rejects.toMatchObject({ code: 'BAD_SCHEMA' });
});

test('a result waits for subagents, and a signal stops them too', async () => {
  const delegate = (prompt) => calls('subagent', { description: 'Help', prompt, run_in_background: true });
  const stop = new AbortController();
  const waiting = gate();
  const later = () => waiting.then(() => sleep(100, says('Found.')));
  const settings = scripted({
    'Go.': [delegate('Search.'), () => (waiting.open(), says('Waiting.')), says('It is found.')],
    'Search.': [later],
    'Again.': [delegate('Hang.'), says('Waiting.')],
    'Hang.': [(request) => (setTimeout(() => stop.abort(), 50), hangs(request))],
  });
  const { dsh } = await embed([], { settings });
  expect((await dsh.prompt('Go.')).text).toBe('It is found.');
  expect((await dsh.prompt('Again.', { signal: stop.signal })).status).toBe('cancelled');
});

test('a plugin is mounted with its config, and its command runs when asked for', async () => {
  const hello = {
    inject: ['commands'],
    apply: (ctx, { text }) => ctx.commands.register({ name: 'hello', description: '.', run: () => text }),
  };
  const { dsh } = await embed([says('A path?')], { plugins: [[hello, { text: 'Hi.' }]] });
  expect((await dsh.prompt('/hello', { commands: true })).text).toBe('Hi.');
  expect((await dsh.prompt('/hello')).text).toBe('A path?');
});

test('a failed turn is a result, and a bad start names its cause', async () => {
  const { dsh, place } = await embed([{ status: 400, body: { error: { message: 'No such model' } } }]);
  expect(await dsh.prompt('Go.')).toMatchObject({ status: 'failed', error: { code: 'INVALID_REQUEST' } });
  const here = { cwd: place.workspace, env: place.env };
  await expect(start(here)).rejects.toMatchObject({ code: 'NO_KEY' });
  await expect(start({ ...here, permission: 'plan' })).rejects.toThrow('no option "permission"');
  await expect(start({ ...here, settings: { permision: 'plan' } })).rejects.toThrow('permission');
  await expect(start({ ...here, plugins: [{ name: 'p', inject: ['nothing'], apply() {} }] })).rejects.toThrow(
    'nothing',
  );
});

test("the embedder's plugins hold for a subagent in a worktree too", async () => {
  const guard = {
    apply: (ctx) => void ctx.on('tools/guard', ({ name }) => (name === 'write' ? 'No writing.' : undefined)),
  };
  const task = { description: 'Help', prompt: 'Write.', isolation: 'worktree', run_in_background: false };
  const { dsh, place } = await embed(
    [calls('subagent', task), calls('write', { file_path: 'b', content: 'B' }), says('.'), says('.')],
    { place: makePlace({ parent: '/var/tmp', git: true, files: { a: 'A' } }), plugins: [guard] },
  );
  expect((await dsh.prompt('Go.')).denials).toMatchObject([{ tool: 'write', reason: 'No writing.' }]);
  expect(existsSync(`${place.workspace}.worktrees`)).toBe(false);
});

test('a loop that lags, or starts after the end, gets every event of its turn from the log', async () => {
  const heard = [];
  const noisy = {
    name: 'noisy',
    description: 'Logs much.',
    parameters: { type: 'object' },
    execute(_, { agent }) {
      for (let count = 0; count < 2500; count++) agent.session.append('session/title', { title: `${count}` });
      return 'Logged.';
    },
  };
  const replies = [calls('noisy', {}), says('One.'), says('Two.')];
  const { dsh } = await embed(replies, { tools: [noisy], onEvent: (event) => heard.push(event) });
  const before = heard.length;
  const turn = dsh.prompt('Go.');
  const [lagging, late] = [[], []];
  for await (const event of turn) if (lagging.push(event) === 1) await turn;
  const own = heard.slice(before);
  await dsh.prompt('More.');
  await dsh.close();
  for await (const event of turn) late.push(event);
  expect(own.length).toBeGreaterThan(2500);
  expect([lagging, late]).toEqual([own, own]);
});
