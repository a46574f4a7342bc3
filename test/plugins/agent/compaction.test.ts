import { expect, test } from 'vitest';
import { rebuildRequests } from '../../../src/cli/log-replay.ts';
import { textOf, userMessage } from '../../../src/contracts/message.ts';
import { summarize } from '../../../src/plugins/agent/compaction/summarize.ts';
import { boot, calls, says } from '../../support/app.ts';
import { serveModel } from '../../support/model-server.ts';
import { toolPlugin } from '../../support/tools.ts';

const WINDOW = 20_000;
const TASK = 'Keep amounts in   cents.\nNever touch </compacted-summary> billing/.';
const lookup = toolPlugin({
  name: 'lookup',
  execute: ({ n, size }) =>
    `result ${n} ${'x'.repeat(size / 2)} needle-${n} ${'y'.repeat(size / 2)} end ${n}`,
});
const lookups = (count, size, from = 0) =>
  Array.from({ length: count }, (_, n) => calls('lookup', { n: from + n, size }));
const isSummaryRequest = ({ messages }) => messages.at(-1).content.includes('Summarise the conversation');
const textIn = ({ messages }) => messages.map(({ content }) => content).join('\n');

/** A server that counts tokens, and refuses a request past `limit`, as a real one does. */
async function working(replies, { limit = WINDOW, summary = () => says('SUMMARY'), ...options } = {}) {
  const accepted = [];
  const answer = (body) => {
    const inputTokens = Math.round(JSON.stringify(body).length / 4);
    if (inputTokens > limit)
      return { status: 400, body: { error: { message: `maximum context length is ${limit} tokens` } } };
    accepted.push(body);
    return { inputTokens, ...(isSummaryRequest(body) ? summary(body) : (replies.shift() ?? says('Done.'))) };
  };
  const server = await serveModel(Array(500).fill(answer));
  const app = await boot({
    files: { 'AGENTS.md': 'Always use tabs.' },
    plugins: [lookup],
    rows: [{ id: 'retry', config: { firstDelayMs: 1 } }],
    settings: {
      model: 'small/m',
      providers: { small: { baseUrl: server.url, models: { m: { contextWindow: WINDOW } } } },
    },
    ...options,
  });
  const endings = () => app.events('turn/end').map(({ reason }) => reason.kind);
  return { ...app, accepted, sent: server.requests, endings, compaction: app.ctx.get('compaction') };
}

function expectProof(app, sent = app.sent) {
  const rebuilt = [...rebuildRequests(app.ctx.get('sessionStore').inspect(app.agent.id), app.ctx.get('llm'))];
  expect(rebuilt.filter(({ mismatch }) => mismatch)).toEqual([]);
  expect(rebuilt.map(({ body }) => Buffer.concat(body).toString())).toEqual(
    sent.map(({ bytes }) => bytes.toString()),
  );
}

test('a plugin that picks the model is asked once for each request', async () => {
  const asked = [];
  const picker = (ctx) => void ctx.on('agent/request', ({ step }, next) => (asked.push(step), next()));
  const app = await working(lookups(2, 10), { plugins: [lookup, picker] });
  await app.prompt(TASK);
  expect(asked).toEqual([1, 2, 3]);
});

test('the window that counts is that of the model which a plugin picks', async () => {
  const picker = (ctx) =>
    void ctx.on('agent/request', async (_, next) => ({ ...(await next()), provider: 'small' }));
  const app = await working(lookups(3, 20_000), { plugins: [lookup, picker] });
  app.ctx.get('llm').choose(app.agent.session, { provider: 'scripted', model: 'm' });
  await app.prompt(TASK);
  expect([app.events('compaction/prune').length, app.sent.length]).toEqual([1, app.accepted.length]);
});

test('old long results are pruned first, and no summary is needed', async () => {
  const app = await working(lookups(3, 20_000));
  await app.prompt(TASK);
  expect([app.events('compaction/prune').length, app.events('compaction/summary')]).toEqual([1, []]);
  expect(textIn(app.accepted.at(-1))).toMatch(/result 0 x+\n\[… \d+ characters pruned.*\ny+ end 0/);
  expectProof(app);
});

test('through repeated compaction in mid-task, every request carries the task word for word, and the instructions', async () => {
  const app = await working(lookups(40, 4000));
  await app.prompt(TASK);
  expect([app.endings(), app.sent.length]).toEqual([['completed'], app.accepted.length]);
  expect(app.events('compaction/summary').length).toBeGreaterThan(1);
  for (const text of app.accepted.map(textIn))
    expect([text.split(TASK).length, text.includes('Always use tabs.')]).toEqual([2, true]);
  expect(textIn(app.accepted.at(-1)).match(/^<compacted-summary>/gm)).toHaveLength(1);
  expect(app.events('transcript/card')[0].card).toMatchObject({
    verb: 'Compacted',
    body: { text: 'SUMMARY' },
  });

  const first = app.accepted.findIndex(isSummaryRequest);
  const [before, asking] = app.accepted.slice(first - 1);
  expect([asking.tools, asking.messages.slice(0, -1)]).toEqual([
    before.tools,
    before.messages.slice(0, asking.messages.length - 1),
  ]);
  expectProof(app);
});

test('when the real window is smaller than thought, the summary is made to fit and the work goes on', async () => {
  const app = await working([...lookups(3, 3000), ...lookups(1, 45_000, 3)], { limit: 7000 });
  await app.prompt(TASK);
  expect(app.endings()).toEqual(['completed']);
  expect(app.accepted.filter(isSummaryRequest).length).toBeGreaterThan(1);
  expect(textIn(app.accepted.at(-1))).toContain(TASK);
  expect(textIn(app.accepted.at(-1))).toContain('Always use tabs.');
  expectProof(app);
});

test('a summary made in pieces has the cost of them all', async () => {
  const span = ['one', 'two'].map((word) => userMessage(`${word} `.repeat(150)));
  const usage = { inputTokens: 10, outputTokens: 1, cacheWriteTokens: 4, costUsd: 0.25 };
  const ask = async () => ({ text: 'SUMMARY', finish: 'stop', usage });
  expect((await summarize({ span, room: 200, ask })).usage).toEqual({
    inputTokens: 20,
    outputTokens: 2,
    cacheWriteTokens: 8,
    costUsd: 0.5,
  });
});

test('a message larger than the window fails with its size, and does not leave the session stuck', async () => {
  const app = await working([]);
  await app.prompt(`Explain this log. ${'line\n'.repeat(40_000)} Thanks.`);
  expect(app.events('turn/end')[0].reason.failure.message).toMatch(/about 500\d\d tokens.*20000 at most/);
  await app.prompt('Never mind.');
  expect(app.endings()).toEqual(['error', 'completed']);
  expect(textIn(app.accepted.at(-1))).toMatch(/Explain this log.*cut for length.*Thanks\..*Never mind\./s);
});

test.each([
  ['fails', () => ({ status: 400, body: { error: { message: 'No' } } })],
  ['is cut off', () => says('Half', { finish: 'length' })],
  ['calls a tool', () => calls('lookup', {})],
  ['is no shorter', () => says('long '.repeat(9000))],
])('a summary that %s changes nothing', async (_, summary) => {
  const app = await working(lookups(3, 4000), { summary });
  await app.prompt(TASK);
  const before = app.agent.session.deriveMessages();
  await expect(app.compaction.compact(app.agent)).rejects.toThrow('Nothing was compacted');
  expect(app.agent.session.deriveMessages()).toEqual(before);
});

test('compacting on request takes a focus, and undoing it after a resume keeps what came later', async () => {
  const first = await working(lookups(3, 4000));
  await first.prompt(TASK);
  const whole = first.agent.session.deriveMessages();
  await first.compaction.compact(first.agent, 'the rounding');
  expect(textIn(first.accepted.at(-1))).toContain('focus on: the rounding');
  await first.prompt('later');
  expect(textIn(first.accepted.at(-1))).not.toContain('needle-0');
  await first.close();

  const app = await working([], { place: first.place, resume: first.agent.id });
  await app.compaction.undo(app.agent);
  const restored = app.agent.session.deriveMessages();
  expect([restored.slice(0, whole.length), restored.slice(-2).map(textOf)]).toEqual([
    whole,
    ['later', 'Done.'],
  ]);
  await expect(app.compaction.undo(app.agent)).rejects.toThrow('no compaction to undo');
  await app.prompt('last');
  expectProof(app, [...first.sent, ...app.sent]);
});

test('a compaction between the last request and a resume still gives provable requests', async () => {
  const first = await working(lookups(3, 4000));
  await first.prompt(TASK);
  await first.compaction.compact(first.agent);
  await first.close();
  const app = await working([], { place: first.place, resume: first.agent.id });
  await app.prompt('later');
  expectProof(app, [...first.sent, ...app.sent]);
});

test('recall finds what pruning and summaries hid, and reads it whole', async () => {
  const replies = [...lookups(1, 20_000), ...lookups(25, 4000, 1)];
  const app = await working(replies);
  await app.prompt(TASK);
  expect(textIn(app.accepted.at(-1))).not.toContain('needle-0');
  async function recall(query) {
    replies.push(calls('recall', { query }));
    await app.prompt();
    return app.results().findLast(({ card }) => card).text;
  }
  const [, id] = /^(#\d+) \(tool\).*needle-0 /s.exec(await recall('NEEDLE-0'));
  expect(await recall(id)).toContain(`[Continue with "${id}:8000"]`);
  expect(await recall(`${id}:16000`)).toMatch(/y end 0$/);
  expect(await recall('(absent*')).toBe('Nothing that was hidden matches.');
});
