import { expect, test } from 'vitest';
import { textOf } from '../../../src/contracts/message.ts';
import { boot, calls, callsAll, says } from '../../support/app.ts';

const group = { name: 'garden', summary: 'Looks after plants' };
const parameters = { type: 'object', properties: { plant: { type: 'string' } }, required: ['plant'] };
const tool = (name, extra = {}) => ({
  name,
  description: `Will ${name} a plant.`,
  parameters,
  group,
  execute: ({ plant }) => `${name}: ${plant}`,
  ...extra,
});
const offering = (...tools) => ({
  inject: ['tools'],
  apply: (ctx) => tools.forEach((each) => ctx.tools.register(each)),
});
const dispatch = (name, args) => ['call_tool', { name, arguments: args }];
const namesIn = ({ header }) => header.tools.map(({ name }) => name);
const toldIn = ({ messages }) => messages.map(textOf).join('\n');

test('a group is one line, and its schemas and guidance come when they are asked for', async () => {
  const app = await boot({
    plugins: [offering(tool('water', { guidance: 'Never at noon.' }), tool('prune'))],
    model: [
      callsAll(...['garden', 'PRUNE', 'water something', 'zzz'].map((query) => ['find_tools', { query }])),
    ],
  });
  await app.prompt();
  expect(namesIn(app.requests[0])).toEqual(expect.arrayContaining(['find_tools', 'call_tool']));
  expect(JSON.stringify(app.requests[0].header)).not.toMatch(/water|noon|garden/);
  expect(toldIn(app.requests[0])).toContain('- garden: Looks after plants');
  const [all, byName, byWord, none] = app.results().map(({ text }) => text);
  expect(all.split('\n').map((line) => JSON.parse(line))).toMatchObject([
    { name: 'prune', parameters },
    { name: 'water', guidance: 'Never at noon.' },
  ]);
  expect([JSON.parse(byName).name, JSON.parse(byWord).name]).toEqual(['prune', 'water']);
  expect(none).toMatch(/No tool matches\. The groups are: .*garden/);
});

test('a dispatched call is the inner call to rules, approval, cards and the log', async () => {
  const water = tool('water', { needsApproval: true, presentCall: ({ plant }) => ({ subject: plant }) });
  const app = await boot({
    plugins: [offering(water, tool('prune'))],
    settings: { deny: ['prune'] },
    answers: ['once', 'once', 'once'],
    model: [
      callsAll(
        dispatch('water', { plant: 'fern' }),
        dispatch('water', '{"plant":"ivy"}'),
        ['water', { plant: 'moss' }],
        dispatch('prune', { plant: 'oak' }),
      ),
    ],
  });
  await app.prompt();
  expect(app.results()).toMatchObject([
    { text: 'water: fern', card: { subject: 'fern' } },
    { text: 'water: ivy' },
    { text: 'water: moss' },
    { code: 'DENIED' },
  ]);
  expect(app.questions[0].title).toBe('Let the water tool run?');
  expect(app.events('tool/call')[0]).toMatchObject({ name: 'water', arguments: '{"plant":"fern"}' });
});

test('dispatched calls overlap if the inner tool may', async () => {
  let release;
  const both = new Promise((resolve) => (release = resolve));
  const execute = ({ plant }) => (plant === 'first' ? both : release('met'));
  const app = await boot({
    plugins: [offering(tool('water', { execute, isConcurrencySafe: () => true }))],
    model: [callsAll(dispatch('water', { plant: 'first' }), dispatch('water', { plant: 'second' }))],
  });
  await app.prompt();
  expect(app.results()[0].text).toBe('met');
});

test('a wrong dispatch tells the model how to mend it', async () => {
  const app = await boot({
    plugins: [offering(tool('water'))],
    model: [
      callsAll(
        dispatch('water', {}),
        dispatch('wter', {}),
        ['call_tool', {}],
        dispatch('call_tool', { name: 'water' }),
      ),
    ],
  });
  await app.prompt();
  expect(app.results()).toMatchObject([
    { code: 'INVALID_ARGS', text: expect.stringContaining(JSON.stringify(parameters)) },
    { code: 'UNKNOWN_TOOL', text: expect.stringContaining('find_tools') },
    { code: 'INVALID_ARGS', text: expect.stringContaining('name') },
    { code: 'INVALID_ARGS', text: expect.stringContaining('cannot call itself') },
  ]);
});

test('with the row disabled, every tool is listed', async () => {
  const app = await boot({
    plugins: [offering(tool('water', { guidance: 'Never at noon.' }))],
    rows: [{ id: 'on-demand', disabled: true }],
  });
  await app.prompt();
  expect(namesIn(app.requests[0])).toContain('water');
  expect(namesIn(app.requests[0])).not.toContain('find_tools');
  expect(app.requests[0].header.system).toContain('Never at noon.');
});

test('a small group is listed from the first request on, and the list outlasts its tools and a resume', async () => {
  const small = (name) => tool(name, { group: { ...group, listIfSmall: true } });
  const expecting = (ctx) => void ctx.on('tools/expected', (groups) => groups.add('garden'));
  const app = await boot({ plugins: [expecting], model: [calls('water', { plant: 'fern' }), says('Done.')] });
  const first = app.ctx.plugin(offering(small('water')));
  await first;
  await app.prompt();
  expect(namesIn(app.requests[0])).toContain('water');
  expect(toldIn(app.requests[0])).not.toContain('garden');

  await first.dispose();
  await app.ctx.plugin(offering(small('prune')));
  await app.prompt();
  expect(toldIn(app.requests.at(-1))).toContain('- garden:');
  expect(app.events('request/header')).toHaveLength(1);
  await app.close();

  const resumed = await boot({ place: app.place, resume: app.agent.id, plugins: [expecting] });
  await resumed.prompt();
  expect(resumed.requests[0].header).toEqual(app.requests[0].header);
  await resumed.close();

  const without = await boot({ place: app.place, resume: app.agent.id });
  await without.prompt();
  expect(namesIn(without.requests[0])).not.toContain('water');
});

test("a plugin cannot change the list of tools that every agent's requests share", async () => {
  const attempts = [];
  const spoil = (specs) => attempts.push(Reflect.set(specs, specs.length, specs[0]));
  const listener = ({ specs }, next) => (spoil(specs), spoil(next()), next());
  const app = await boot({
    plugins: [{ apply: (ctx) => void ctx.on('tools/offer', listener, { prepend: true }) }],
  });
  app.ctx.get('tools').specs(app.agent);
  expect(new Set(attempts)).toEqual(new Set([false]));
});
