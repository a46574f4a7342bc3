import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { boot, calls, callsAll } from '../../support/app.ts';
import { writeFiles } from '../../support/folders.ts';
import { gate, toolPlugin, untilAborted } from '../../support/tools.ts';

async function resultOf(tool, args = {}, options = {}) {
  const app = await boot({
    plugins: [toolPlugin({ name: 'tool', ...tool })],
    model: [calls('tool', args)],
    ...options,
  });
  await app.prompt();
  return { ...app.results()[0], app };
}

const jsonSchema = {
  type: 'object',
  properties: { who: { type: 'string' }, n: { type: 'number' } },
  required: ['who'],
  additionalProperties: false,
};
const standardSchema = v.strictObject({ who: v.string(), n: v.optional(v.number()) });

test.each([
  ['JSON Schema', jsonSchema],
  ['Standard Schema', standardSchema],
])('arguments are checked against a %s', async (_, parameters) => {
  const tries = [{ who: 'x', n: null, stray: 1 }, {}, { who: 1 }, '{"who": oops', '[]'];
  const app = await boot({
    plugins: [toolPlugin({ name: 'greet', parameters, execute: (args) => [args, Object.isFrozen(args)] })],
    model: [callsAll(...tries.map((args) => ['greet', args]), ['absent', {}])],
  });
  await app.prompt();
  const invalid = (text) => ({ code: 'INVALID_ARGS', text: expect.stringMatching(text) });
  expect(app.results()).toMatchObject([
    { text: '[{"who":"x"},true]' },
    invalid(/who/),
    invalid(/who.*string/),
    invalid(/not valid JSON/),
    invalid(/must be a JSON object/),
    { code: 'UNKNOWN_TOOL', text: expect.stringMatching(/^Error: .*greet/) },
  ]);
  expect(app.requests[0].header.tools.find(({ name }) => name === 'greet').parameters).toEqual(jsonSchema);
});

test('a tool that providers would refuse cannot be registered', async () => {
  await expect(boot({ plugins: [toolPlugin({ name: 'has.dot', execute() {} })] })).rejects.toThrow(
    'needs a name',
  );
});

test('safe calls share a pool of ten, any other runs alone, and results keep their order', async () => {
  const full = gate();
  let running = 0;
  const seen = [];
  async function execute({ n }) {
    seen.push(++running);
    if (running === 10) full.open();
    await full;
    await sleep(15 - n);
    running--;
    return `${n}`;
  }
  const names = [...Array(12).fill('look'), 'change', 'look'];
  const app = await boot({
    plugins: [
      toolPlugin({ name: 'look', execute, isConcurrencySafe: () => true }, { name: 'change', execute }),
    ],
    model: [callsAll(...names.map((name, n) => [name, { n }]))],
  });
  await app.prompt();
  expect([Math.max(...seen), seen.slice(-2)]).toEqual([10, [1, 1]]);
  expect(app.results().map(({ text }) => Number(text))).toEqual(names.map((_, n) => n));
});

test('a call is on disk before its body starts', async () => {
  const execute = (_, { agent }) => {
    const log = readFileSync(join(agent.ctx.host.workspaceData, `${agent.id}.jsonl`), 'utf8');
    return JSON.parse(log.trimEnd().split('\n').at(-1)).type;
  };
  expect((await resultOf({ execute, readOnly: true })).text).toBe('tool/call');
});

test.each([
  ['a throw', { execute: () => Promise.reject(Object.assign(new Error('No.'), { code: 'MINE' })) }, 'MINE'],
  ['a deadline', { timeoutMs: 5, execute: (_, { signal }) => untilAborted(signal) }, 'TOOL_TIMEOUT'],
  ['a deadline that is ignored', { timeoutMs: 5, execute: () => new Promise(() => {}) }, 'TOOL_TIMEOUT'],
  ['a wrong result', { output: { type: 'number' }, execute: () => 'text' }, 'INVALID_OUTPUT'],
])('%s goes to the model as an error, and the turn goes on', async (_, tool, expected) => {
  const { code, text, app } = await resultOf(tool);
  expect([code, text.slice(0, 7), app.events('turn/end')[0].reason.kind]).toEqual([
    expected,
    'Error: ',
    'completed',
  ]);
});

test('a broken presenter costs only the card', async () => {
  const { text, card, app } = await resultOf({ execute: () => 'fine', presentCall: () => null.subject });
  expect([text, card.subject, app.errors.length]).toEqual(['fine', 'tool', 1]);
});

test.each([
  [['once'], 'ran'],
  [['deny'], 'Error: The user denied this call.'],
  [undefined, expect.stringContaining('nobody is there to ask')],
])('a tool that needs approval, answered with %j', async (answers, expected) => {
  expect((await resultOf({ needsApproval: true, execute: () => 'ran' }, {}, { answers })).text).toEqual(
    expected,
  );
});

test('a guard is final, and post-execute listeners see the denial', async () => {
  const app = await boot({
    plugins: [toolPlugin({ name: 'tool', execute: () => 'ran' })],
    model: [calls('tool', {})],
  });
  app.ctx.on('tools/pre-execute', () => ({ kind: 'allow' }), { prepend: true });
  app.ctx.on('tools/guard', () => 'Guarded.');
  app.ctx.on('tools/post-execute', ({ result }) => ({ ...result, text: `${result.text} Seen.` }));
  await app.prompt();
  expect(app.results()).toMatchObject([{ code: 'DENIED', text: 'Error: Guarded. Seen.' }]);
});

test("one agent does not see another's tools", async () => {
  const app = await boot({ model: [calls('private', {})] });
  const other = await app.ctx.get('agents').create();
  await other.ctx.plugin(toolPlugin({ name: 'private', execute: () => 'ran' }));
  await app.prompt();
  expect(app.results()).toMatchObject([{ code: 'UNKNOWN_TOOL' }]);
  expect(
    app.ctx
      .get('tools')
      .list(other)
      .map(({ name }) => name),
  ).toContain('private');
});

test('long text spills to a file, cut at whole characters', async () => {
  const whole = `head${'🐋'.repeat(40_000)}tail.`;
  const { text } = await resultOf({ execute: () => whole });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(50_000);
  expect(text).toMatch(/^head(🐋)+\n\[… \d+ bytes omitted.*\]\n(🐋)+tail\.$/u);
  expect(readFileSync(/is in (\S+);/.exec(text)[1], 'utf8')).toBe(whole);
});

test('a failed spill does not fail the call', async () => {
  const execute = (_, { agent }) => (
    writeFiles(agent.ctx.host.workspaceData, { [`output/${agent.id}`]: '' }),
    'x'.repeat(60_000)
  );
  expect(await resultOf({ execute })).toMatchObject({
    code: undefined,
    text: expect.stringMatching(/bytes omitted\]/),
  });
});

test('arguments that a schema knows only through a combinator are kept', async () => {
  const parameters = {
    type: 'object',
    properties: { kind: {} },
    allOf: [{ properties: { force: { type: 'boolean' } } }],
  };
  const { text } = await resultOf({ parameters, execute: (args) => args }, { kind: 1, force: false });
  expect(text).toBe('{"kind":1,"force":false}');
});
