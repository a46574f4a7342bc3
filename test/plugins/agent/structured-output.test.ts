import { Validator } from '@cfworker/json-schema';
import { expect, test } from 'vitest';
import { watchRun } from '../../../src/shared/watch-run.ts';
import { boot, calls, says } from '../../support/app.ts';

const COUNT = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
const gives = (args) => calls('structured_output', args);

async function answer(schema, model) {
  const app = await boot({ model });
  const demand = await app.ctx.get('structuredOutput').demand(app.agent, schema);
  const watch = watchRun(app.agent);
  await app.prompt();
  return { ...app, demand, result: await watch.result() };
}

test('the model is corrected, and its first valid answer ends the turn', async () => {
  const app = await answer(COUNT, [says('Three.'), gives({ count: '3' }), gives({ count: 3 })]);
  expect([app.demand.value(), app.result.status, app.requests.length]).toEqual([
    { count: 3 },
    'completed',
    3,
  ]);
  expect(JSON.stringify(app.requests[1].messages.at(-1))).toContain('Call it now');
  expect(app.results()[0].text).toContain('/count must be integer');
});

test.each([
  [says('No.'), 'without calling'],
  [gives({}), "required property 'count'"],
  [gives('{"count":'), 'not valid JSON'],
])('four misses fail the turn: %j', async (reply, why) => {
  const app = await answer(COUNT, Array(9).fill(reply));
  expect(app.requests).toHaveLength(4);
  expect(app.result.error).toEqual({ code: 'NO_STRUCTURED_OUTPUT', message: expect.stringContaining(why) });
});

const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
test.each([
  [{ type: 'boolean' }, 0, false],
  [{ type: ['string', 'null'], format: 'date' }, 'soon', null],
  [{ type: 'array', items: { $ref: '#/$defs/n' }, $defs: { n: { type: 'number' } } }, ['a'], [1]],
  [{ type: 'array', items: { $ref: '#' } }, [[1]], [[], [[]]]],
  [{ $schema: DRAFT_7, type: 'array', items: [{ const: 1 }] }, [2], [1]],
  [{ type: 'object', oneOf: [{ required: ['a'] }, { required: ['b'] }] }, {}, { a: 1 }],
])('%j is answered through "value"', async (schema, wrong, right) => {
  const app = await answer(schema, [gives({ value: wrong }), gives({ value: right })]);
  expect([app.demand.value(), app.requests.length]).toEqual([right, 2]);
  const { parameters } = app.requests[0].header.tools.find(({ name }) => name === 'structured_output');
  const shown = new Validator(structuredClone(parameters));
  expect([wrong, right].map((value) => shown.validate({ value }).valid)).toEqual([false, true]);
});

test('a required key need not be described', async () => {
  const app = await answer({ ...COUNT, required: ['count', 'why'] }, [gives({ count: 1, why: 'x' })]);
  expect(app.demand.value()).toEqual({ count: 1, why: 'x' });
});

test.each([[[]], [null], [{ required: 'a' }], [{ $ref: '#/nowhere' }], [{ pattern: '(' }]])(
  '%j is refused before any request',
  (schema) => expect(answer(schema, [])).rejects.toMatchObject({ code: 'BAD_SCHEMA' }),
);

test('the demand is one agent’s, lasts one answer a turn, and can be withdrawn', async () => {
  const app = await answer(COUNT, [gives({ count: 1 })]);
  const hasTool = (agent) => app.ctx.get('tools').spec(agent, 'structured_output') !== undefined;
  expect([app.agent, await app.ctx.get('agents').create()].map(hasTool)).toEqual([true, false]);
  await app.prompt();
  expect(app.demand.value()).toBeUndefined();
  await app.demand.dispose();
  expect(hasTool(app.agent)).toBe(false);
});

const MORE = { count: 3, note: 'kept', none: null };
test.each([
  [COUNT, MORE],
  [{ ...COUNT, required: ['note'] }, MORE],
  [{ ...COUNT, minProperties: 3 }, MORE],
  [{ ...COUNT, additionalProperties: { type: ['string', 'null'] } }, MORE],
  [{ ...COUNT, additionalProperties: false }, { count: 3 }],
])('of the keys that %j does not name, the answer has those that it allows', async (schema, expected) => {
  expect((await answer(schema, [gives(MORE)])).demand.value()).toEqual(expected);
});

test('unevaluatedProperties decides about the keys that a schema does not name', async () => {
  const schema = { ...COUNT, unevaluatedProperties: { type: 'string' } };
  const app = await answer(schema, [gives({ value: MORE }), gives({ value: { count: 3, note: 'kept' } })]);
  expect([app.demand.value(), app.requests.length]).toEqual([{ count: 3, note: 'kept' }, 2]);
});
