import { expect, test } from 'vitest';
import { calls, callsAll, says } from '../../support/app.ts';
import { PATIENCE } from '../../support/shell.ts';
import { bootTeam, hangs, withResolvers } from '../../support/team.ts';

const task = (prompt, more) => ({ description: `Do ${prompt}`, prompt, ...more });
const starts = (prompt, more) => calls('subagent', task(prompt, more));
const asJob = (prompt) => ['subagent_fork', task(prompt, { run_in_background: true })];
const asked = (app, prompt, times = 1) =>
  expect.poll(() => app.requestsFor(prompt).length, PATIENCE).toBe(times);
const service = (app) => app.ctx.get('subagents');
const firstChild = (app) => app.events('subagent/start')[0].id;
const count = (text, part) => text.split(part).length - 1;
const preset = (model) => `---\ndescription: Tests\nmodel: ${model}\n---\nYou test.`;

test("a child runs on its preset's model, also when it is continued", async () => {
  const app = await bootTeam(
    { 'Go.': [starts('A', { agent: 'cheap' })], A: [], More: [says('Again')] },
    { files: { '.claude/agents/cheap.md': preset('scripted/small') } },
  );
  await app.work();
  await service(app).send(app.agent, firstChild(app), 'More');
  await app.agent.settled();
  expect(app.requestsFor('A').map(({ header }) => header.config.model)).toEqual(['small', 'small']);
});

test("a project's preset cannot send a child's work to another provider", async () => {
  const app = await bootTeam(
    { 'Go.': [starts('A', { agent: 'away' })], A: [] },
    { files: { '.claude/agents/away.md': preset('ollama/other') } },
  );
  await app.work();
  expect(app.requestsFor('A')[0].header.config).toMatchObject({ provider: 'scripted', model: 'test' });
  expect(app.notices[0].text).toContain('another provider');
});

test("a guard on an agent's tools also holds for its children", async () => {
  const app = await bootTeam({
    A: [starts('B', { run_in_background: false })],
    B: [calls('glob', { pattern: '*' })],
  });
  app.ctx.on('agent/session-start', (agent) => {
    if (agent.parent === app.agent)
      agent.ctx.on('tools/guard', ({ name }) => (name === 'glob' ? 'No globs here.' : undefined));
  });
  const request = { parent: app.agent, provider: 'spawn', label: 'A', prompt: 'A' };
  await service(app).run(request, new AbortController().signal);
  expect(app.heardBy('B')).toContain('No globs here.');
});

test('an interruption that stops a subagent in a job starts no turn', async () => {
  const app = await bootTeam({ 'Go.': [callsAll(asJob('A'))], A: [hangs] });
  await app.prompt();
  await asked(app, 'A');
  app.agent.cancel('user', { keepInbox: true });
  await app.agent.settled();
  expect(app.events('turn/start')).toHaveLength(1);
});

test('every subagent in a job wakes its parent, and one whose job was read is not heard of again', async () => {
  const names = ['A', 'B', 'C', 'D', 'E'];
  const gates = names.map(() => withResolvers());
  const app = await bootTeam({
    'Go.': [callsAll(...names.map(asJob))],
    Wait: [callsAll(asJob('F')), calls('job_output', { job_id: 'subagent-6', wait: true })],
    F: [() => asked(app, 'Wait', 2).then(() => says('From F'))],
    ...Object.fromEntries(
      names.map((name, at) => [name, [() => gates[at].promise.then(() => says(`From ${name}`))]]),
    ),
  });
  await app.prompt();
  for (const [at, { resolve }] of gates.entries()) {
    resolve();
    await expect.poll(() => app.events('turn/end').length, PATIENCE).toBe(at + 2);
    await app.agent.idle();
  }
  await app.work('Wait');
  expect([...names, 'F'].map((name) => count(app.heardBy('Wait'), `From ${name}`))).toEqual([
    1, 1, 1, 1, 1, 1,
  ]);
});

test('the parent is told of the messages that an interrupted child has not read', async () => {
  const app = await bootTeam({ 'Go.': [starts('A')], A: [hangs] });
  await app.prompt();
  await asked(app, 'A');
  await service(app).send(app.agent, firstChild(app), 'More');
  service(app).live(app.agent)[0].interrupt();
  await app.agent.settled();
  expect(app.heardBy('Go.')).toContain('It has yet to read 1 message of yours');
});

test('two messages at once resume a stored child once', async () => {
  const app = await bootTeam({ 'Go.': [starts('A')], A: [] });
  await app.work();
  await Promise.all(['One', 'Two'].map((text) => service(app).send(app.agent, firstChild(app), text)));
  await app.agent.settled();
  expect(app.heardBy('Two')).toMatch(/One[^]*Two/);
});

test('stopping a child ends its own children, and stopping a grandchild wakes the child', async () => {
  const app = await bootTeam({ 'Go.': [starts('A')], A: [starts('B'), starts('C')], B: [hangs], C: [hangs] });
  await app.prompt();
  await asked(app, 'A', 3);
  await asked(app, 'C');
  const [a, b] = service(app).live(app.agent);
  b.stop();
  await expect.poll(() => app.heardBy('A'), PATIENCE).toContain('("Do B") did not finish');
  a.stop();
  await app.agent.settled();
  expect(app.ctx.get('agents').list()).toEqual([app.agent]);
  expect(app.events('turn/start')).toHaveLength(1);
});

test('what a rewind took out comes back neither as an outcome nor in a fork', async () => {
  const app = await bootTeam({
    'Go.': [starts('A')],
    A: [hangs],
    First: [],
    B: [],
    Next: [calls('subagent_fork', task('B'))],
  });
  await app.work('First');
  await app.prompt();
  await asked(app, 'A');
  app.agent.cancel('user', { keepInbox: true });
  await app.agent.settled();
  const [rewind, { session }] = [app.ctx.get('rewind'), app.agent];
  await rewind.apply(session, { point: rewind.points(session).at(-1).seq, scope: 'conversation' });
  await app.work('Next');
  expect(app.heardBy('Next')).not.toContain('Do A');
  expect(app.heardBy('B')).toContain('First');
  expect(app.heardBy('B')).not.toContain('Go.');
});

test("a child's task outlasts a compaction word for word", async () => {
  const prompt = 'Count the widgets, and mind the seventh.';
  const compacted = withResolvers();
  const app = await bootTeam({
    'Go.': [starts(prompt)],
    [prompt]: [starts('B', { description: 'Wait' }), says('word '.repeat(9000))],
    B: [() => compacted.promise.then(() => says('Done'))],
  });
  await app.prompt();
  await asked(app, prompt, 2);
  const { agent } = service(app).live(app.agent)[0];
  await agent.idle();
  await app.ctx.get('commands').parse(agent, '/compact').run(new AbortController().signal);
  expect(JSON.stringify(agent.session.deriveMessages()[0])).toMatch(/compacted-summary.*mind the seventh/);
  compacted.resolve();
  await app.agent.settled();
});

test('an answer by a schema is not demanded while children are at work', async () => {
  const gate = withResolvers();
  const app = await bootTeam({
    'Go.': [starts('A'), says('Waiting.'), calls('structured_output', { n: 1 })],
    A: [() => gate.promise.then(() => says('One'))],
  });
  const demand = await app.ctx.get('structuredOutput').demand(app.agent, { type: 'object' });
  await app.prompt();
  expect(demand.value()).toBeUndefined();
  gate.resolve();
  await app.agent.settled();
  expect(demand.value()).toEqual({ n: 1 });
});

test("a child's outcome does not start a message that was left waiting", async () => {
  const gate = withResolvers();
  const app = await bootTeam({ 'Go.': [starts('A')], A: [() => gate.promise.then(() => says('One'))] });
  app.agent.followup('Later');
  app.agent.cancel('user', { keepInbox: true });
  await app.agent.idle();
  app.agent.followup('Go.', { alone: true });
  await app.agent.idle();
  gate.resolve();
  await app.agent.settled();
  expect(app.heardBy('Go.')).toContain('One');
  expect(app.requestsFor('Later')).toEqual([]);
});

test('children whose replies all come at once leave the event loop a round between any two', async () => {
  const gate = withResolvers();
  const app = await bootTeam({
    'Go.': [callsAll(...Array(10).fill(['subagent', task('A')]))],
    A: [() => gate.promise.then(() => says('One'))],
  });
  await app.prompt();
  await asked(app, 'A', 10);
  let round = 0;
  const rounds = new Set();
  const tick = () => service(app).live(app.agent).length > 0 && (round++, setImmediate(tick));
  app.ctx.on('session/event', (session, { type }) => {
    if (type === 'assistant/message' && session !== app.agent.session) rounds.add(round);
  });
  tick();
  gate.resolve();
  await app.agent.settled();
  expect(rounds.size).toBe(10);
});
