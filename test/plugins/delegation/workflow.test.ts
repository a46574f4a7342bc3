import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test, vi } from 'vitest';
import { workOf } from '../../../src/contracts/work.ts';
import { oneShotTool } from '../../../src/shared/subagent-tool.ts';
import { calls, says } from '../../support/app.ts';
import { startDsh } from '../../support/command.ts';
import { logsOf, makePlace } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { exampleIn, runsWorkflow } from '../../support/scripts.ts';
import { bootTeam, hangs, withResolvers } from '../../support/team.ts';

const PATIENCE = { timeout: 30_000 };
const fails = () => Promise.reject(new Error('The model is down.'));
const answers = (value) => calls('structured_output', value);
const lastResult = (app) => JSON.parse(app.results().at(-1).text);

async function run(script, scripts = {}, { meta, ...options } = {}) {
  const app = await bootTeam({ 'Go.': [runsWorkflow(script, meta)], ...scripts }, options);
  await app.work();
  return app;
}

test("the manual's example works, on demand, with its events", async () => {
  const app = await run(
    exampleIn('js'),
    {
      'Can a.js be reached without logging in?': [answers({ isOpen: 'yes' }), answers({ isOpen: true })],
      'Can b.js be reached without logging in?': [answers({ isOpen: false })],
      'Require a login in a.js.': [says('Fixed a.js.')],
    },
    { meta: { args: { files: ['a.js', 'b.js'] } } },
  );
  expect(lastResult(app)).toEqual({ agents: 3, result: ['Fixed a.js.'] });
  expect(app.requests[0].header.tools.map(({ name }) => name)).not.toContain('workflow');
  const [{ runId }] = app.events('tool-workflow/run-start');
  expect(app.events('tool-workflow/agent-start').map(({ childId }) => childId)).toEqual(
    app.events('subagent/start').map(({ id }) => id),
  );
  expect(app.events('tool-workflow/agent-end')).toMatchObject(Array(3).fill({ runId, outcome: 'completed' }));
  expect(app.events('tool-workflow/run-end')).toEqual([{ runId, stopReason: 'completed' }]);
});

test('a failed agent, thunk or stage yields null, and the model learns why', async () => {
  const app = await run(
    `return [await parallel([() => agent('Fail.'), () => null.x, () => 1]),
      await pipeline([1, 2], (n) => { if (n === 1) throw 'odd'; return n * 10 }, (...all) => all)]`,
    { 'Fail.': [fails] },
  );
  expect(lastResult(app)).toMatchObject({
    failed: 1,
    result: [
      [null, null, 1],
      [null, [20, 2, 1]],
    ],
  });
  // They are listed as they happen, and the agent races the script.
  expect(lastResult(app).problems.sort()).toEqual(
    [/Fail\.: .*down/, /TypeError/, /odd/].map((pattern) => expect.stringMatching(pattern)),
  );
});

test('no item of a pipeline waits for another, and the card shows who is at work', async () => {
  const overtaken = withResolvers();
  const shown = [];
  const app = await run(
    `phase('Look'); return pipeline(['Slow', 'Quick'], (name) => agent(name), (_, name) => agent(name + ' again'))`,
    {
      Slow: [() => overtaken.promise],
      Quick: [],
      'Slow again': [],
      'Quick again': [() => (overtaken.resolve(says('At last.')), says('Second.'))],
    },
    {
      plugins: [
        (ctx) =>
          ctx.on('tools/progress', ({ agent }, { items }) =>
            shown.push([items[0].text, ...workOf(agent).map(({ card }) => card.subject)]),
          ),
      ],
    },
  );
  expect(lastResult(app).result).toEqual(['Noted.', 'Second.']);
  expect(shown).toContainEqual(['Look · 1 of 3 agents done', '"Slow"', '"Quick again"']);
});

test('eight agents work at once, each with the model of its phase', async () => {
  const full = withResolvers();
  let [working, most] = [0, 0];
  async function reply({ header }) {
    most = Math.max(most, ++working);
    if (working === 8) full.resolve();
    await full.promise;
    working--;
    return says(header.config.model);
  }
  const app = await run(
    `phase('Cheap'); return parallel(Array(20).fill(() => agent('Work.')))`,
    { 'Work.': [reply] },
    { meta: { phases: [{ title: 'Cheap', model: 'scripted/small' }] } },
  );
  expect([most, lastResult(app).result]).toEqual([8, Array(20).fill('small')]);
});

test.each([
  ['agent()', 'needs a prompt'],
  ['agent("x", { lable: "x" })', 'takes the options label'],
  ['agent("x", { label: 5 })', 'are text'],
  ['agent("x", { schema: { type: "nope" } })', 'schema is not valid'],
  ['agent("x", { provider: "nope" })', 'no subagent provider "nope"'],
  ['parallel([Promise.resolve()])', 'takes functions'],
  ['pipeline(Array(4097))', 'at most 4096 items'],
  ['Promise.all([1, 2, 3].map(() => agent("x")))', 'at most 2 agents'],
])('misuse ends the script, though it catches: %s', async (misuse, message) => {
  const rows = [{ id: 'workflow', config: { maxAgents: 2 } }];
  const app = await run(`\ntry { await ${misuse} } catch {}`, {}, { rows });
  expect(app.results()[0].text).toMatch(new RegExp(`${message}.*\n  at line 2`));
  expect(app.events('tool-workflow/run-end')).toMatchObject([{ stopReason: 'error' }]);
  expect(app.ctx.get('agents').list()).toHaveLength(1);
});

test('another program runs only with a grant, and a refusal ends the workflow', async () => {
  const ran = vi.fn(async ({ prompt }) => ({ stopReason: 'completed', output: `Did ${prompt}` }));
  const outside = {
    name: 'outside',
    inject: ['subagents', 'tools'],
    apply(ctx) {
      ctx.subagents.registerProvider({ name: 'other-one', run: ran });
      const escalation = () => ({ grants: [{ kind: 'unsandboxed' }] });
      ctx.tools.register({ ...oneShotTool(ctx, 'other-one', 'Another agent.'), escalation });
    },
  };
  const script = `for (const task of 'abc') await agent(task, { provider: 'other-one' })`;
  const app = await run(script, {}, { plugins: [outside], answers: ['once', 'deny'] });
  expect(app.results()[0].text).toMatch(/user denied[^]*- a: "Did a"/);
  expect([app.questions.length, ran.mock.calls.length]).toEqual([2, 1]);
});

test('a mended script reuses the answers of a failed run, each once, until a run completes', async () => {
  let count = 0;
  const twice = `return [await agent('Count.'), await agent('Count.')]`;
  const app = await bootTeam({
    'Go.': [`await agent('Count.'); oops`, twice, twice].map((script) => runsWorkflow(script)),
    'Count.': [() => says(String(++count))],
  });
  await app.work();
  expect(app.results().map(({ text }) => text)).toEqual([
    expect.stringMatching(/oops[^]*1 agent had finished[^]*- Count\.: "1"/),
    '{"agents":2,"reused":1,"result":["1","2"]}',
    '{"agents":2,"result":["3","4"]}',
  ]);
});

const TWO_STEPS = `return [await agent('First.'), await agent('Second.')]`;

test('an interruption stops the children, and the model hears what was done', async () => {
  const app = await bootTeam({
    'Go.': [runsWorkflow(TWO_STEPS)],
    'First.': [says('One.')],
    'Second.': [hangs],
  });
  const working = app.work();
  await vi.waitUntil(() => app.requestsFor('Second.').length, PATIENCE);
  app.agent.cancel('user');
  await working;
  expect(app.ctx.get('agents').list()).toHaveLength(1);
  expect(app.events('tool-workflow/run-end')).toMatchObject([{ stopReason: 'cancelled' }]);
  await app.work('Well?');
  expect(app.heardBy('Well?')).toMatch(/cut short.*: Second\.\n1 agent had finished.*\n- First\.: "One\."/);
});

test.each(['SIGKILL', 'SIGTERM'])(
  'after %s, no answer is lost, told twice or worked out again',
  async (signal) => {
    const place = makePlace({ parent: '/var/tmp' });
    const stalled = withResolvers();
    const model = await serveModel([
      runsWorkflow(TWO_STEPS),
      says('One.'),
      () => new Promise(() => stalled.resolve()),
    ]);
    const { child, done } = startDsh(place, ['-p', 'Go.'], { env: model.env });
    await stalled.promise;
    child.kill(signal);
    await done;

    const resume = basename(logsOf(place)[0], '.jsonl');
    await (await bootTeam({}, { place, resume })).close();
    const scripts = { 'Carry on.': [runsWorkflow(TWO_STEPS)], 'Second.': [says('Two.')] };
    const app = await bootTeam(scripts, { place, resume });
    await app.work('Carry on.');
    expect(app.heardBy('Carry on.').match(/- First\.: "One\."/g)).toHaveLength(1);
    expect(lastResult(app)).toEqual({ agents: 2, reused: 1, result: ['One.', 'Two.'] });
    expect(app.requestsFor('First.')).toEqual([]);
  },
);

test('no answer is reused after a rewind, which may have undone its work', async () => {
  const write = calls('write', { file_path: 'a.txt', content: 'A' });
  const app = await run(`await agent('Write.'); oops`, {
    'Write.': [write, says('Written.')],
    'Again.': [runsWorkflow(`return agent('Write.')`)],
  });
  const rewind = app.ctx.get('rewind');
  const [{ seq: point }] = rewind.points(app.agent.session);
  await rewind.apply(app.agent.session, { point, scope: 'files' });
  expect(() => app.read('a.txt')).toThrow('ENOENT');
  await app.work('Again.');
  expect(app.read('a.txt')).toBe('A');
});

test.each([
  ['DENIED', { settings: { deny: ['subagent'] } }],
  [
    'UNKNOWN_TOOL',
    {
      plugins: [
        (ctx) =>
          ctx.on(
            'agent/session-start',
            (agent) => void agent.ctx.get('tools').restrict({ deny: ['subagent'] }),
          ),
      ],
    },
  ],
])('without the subagent tool, no other tool starts a child: %s', async (code, options) => {
  const ways = [
    runsWorkflow(`return agent('Work.')`),
    calls('subagent_fork', { description: 'Work', prompt: 'Work.' }),
    calls('send_message', { subagent_id: 'any', message: 'Work.' }),
  ];
  const app = await bootTeam({ 'Go.': ways }, options);
  await app.work();
  expect(app.results().map((result) => result.code)).toEqual([code, code, code]);
  expect(app.events('subagent/start')).toEqual([]);
});

test.each([
  ['{}', says('One.'), 'One.'],
  [`{ schema: { type: 'number' } }`, answers({ value: 1 }), 1],
])("an answer that only the agent's own log holds is reused: %s", async (options, reply, answer) => {
  const script = `return agent('First.', ${options})`;
  let log;
  const place = makePlace({ parent: '/var/tmp' });
  const killed = () => ((log = readFileSync(logsOf(place)[0])), reply);
  const first = await run(script, { 'First.': [killed] }, { place });
  await first.close();
  writeFileSync(logsOf(place)[0], log);

  const app = await bootTeam({ 'Carry on.': [runsWorkflow(script)] }, { place, resume: first.agent.id });
  await app.work('Carry on.');
  expect(lastResult(app)).toEqual({ agents: 1, reused: 1, result: answer });
  expect(app.heardBy('Carry on.')).not.toContain('cut short');
});

test('an agent in a worktree that was finishing at a kill is reused, with its branch', async () => {
  const script = `return agent('First.', { provider: 'worktree' })`;
  let log;
  const place = makePlace({ parent: '/var/tmp', git: true, files: { 'a.txt': '' } });
  const killed = () => ((log = readFileSync(logsOf(place)[0])), says('One.'));
  const write = calls('write', { file_path: 'b.txt', content: 'B' });
  const first = await run(script, { 'First.': [write, killed] }, { place });
  await first.close();
  writeFileSync(logsOf(place)[0], log);

  const app = await bootTeam({ 'Carry on.': [runsWorkflow(script)] }, { place, resume: first.agent.id });
  await app.work('Carry on.');
  const result = expect.stringMatching(/^One\.\nThe work is on the branch dsh\/first-\w+, in the worktree /);
  expect(lastResult(app)).toEqual({ agents: 1, reused: 1, result });
});

test('what an agent answered in plan mode is not reused once it can write', async () => {
  const scripts = {
    'Write.': [calls('write', { file_path: 'a.txt', content: 'A' }), says('Tried.')],
    'Again.': [runsWorkflow(`return agent('Write.')`)],
  };
  const app = await run(`await agent('Write.'); oops`, scripts, { settings: { permission: 'plan' } });
  expect(() => app.read('a.txt')).toThrow('ENOENT');
  app.ctx.get('permissions').choose(app.agent, 'workspace-write');
  await app.work('Again.');
  expect(app.read('a.txt')).toBe('A');
});
