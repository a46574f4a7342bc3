import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { ModelError } from '../../../src/contracts/llm.ts';
import { textOf, userMessage } from '../../../src/contracts/message.ts';
import { boot, calls, callsAll, says } from '../../support/app.ts';
import { gate, toolPlugin, untilAborted } from '../../support/tools.ts';

const echo = toolPlugin({ name: 'echo', execute: () => 'echoed' });
const humanIn = ({ messages }) => messages.filter(({ source }) => source.kind === 'user').map(textOf);
const reasons = (app) => app.events('turn/end').map(({ reason }) => reason);
const quickRetries = { id: 'retry', config: { firstDelayMs: 1 } };
const fails = (code, advice) => () => Promise.reject(new ModelError(code, `Scripted ${code}.`, advice));

/** An agent that is stuck in a tool until it is cancelled or `release` is called. */
async function busy(model = [], options = {}) {
  const [started, released] = [gate(), gate()];
  const execute = (_, { signal }) => (started.open(), Promise.race([released, untilAborted(signal)]));
  const app = await boot({
    plugins: [toolPlugin({ name: 'wait', execute })],
    model: [calls('wait', {}), ...model],
    ...options,
  });
  app.agent.followup('start');
  await started;
  return { ...app, release: released.open };
}

test('a turn is logged in order', async () => {
  const app = await boot({ plugins: [echo], model: [calls('echo', {}), says('Done.')] });
  await app.prompt();
  const types = [...app.agent.session.events()].filter(({ ignorable }) => !ignorable).map(({ type }) => type);
  expect(types.filter((type, index) => type !== types[index - 1]).join(' ')).toBe(
    'turn/start step/start user/message request/header request/context request/sent assistant/chunk assistant/message ' +
      'tool/call tool/result step/end step/start request/sent assistant/chunk assistant/message step/end turn/end',
  );
  expect([reasons(app), app.agent.phase]).toEqual([[{ kind: 'completed' }], 'idle']);
});

test('each request extends the last, and its hashes follow from the log, also after a resume', async () => {
  const first = await boot({ plugins: [echo], model: [calls('echo', {}), says('one')] });
  await first.prompt();
  await first.close();
  const app = await boot({
    place: first.place,
    resume: first.agent.id,
    plugins: [echo],
    model: [says('two')],
  });
  await app.prompt();

  const requests = [...first.requests, ...app.requests];
  for (const [index, { header, messages }] of requests.slice(0, -1).entries()) {
    expect(requests[index + 1].header).toEqual(header);
    expect(requests[index + 1].messages.slice(0, messages.length)).toEqual(messages);
  }
  const sha = (data) => createHash('sha256').update(data).digest('hex');
  const expected = [];
  let [link, header] = ['', undefined];
  for (const { type, data, surfaceOp } of app.agent.session.events()) {
    if (surfaceOp) link = sha(link + JSON.stringify(data.message ?? data));
    if (type === 'request/header') header = data.header;
    if (type === 'request/sent') {
      expected.push({
        hash: sha(link + JSON.stringify(header)),
        bodyHash: sha(Buffer.concat(requests[expected.length].body)),
      });
    }
  }
  expect(app.events('request/sent')).toMatchObject(expected);
  expect(app.events('request/header').map(({ reason }) => reason)).toEqual(['initial', 'resume']);
});

test('steering joins the next step, and a followup gets a turn of its own', async () => {
  const app = await busy([says('one'), says('two')]);
  app.agent.followup('later');
  app.agent.steer('now');
  app.release('ok');
  await app.agent.idle();
  expect(app.requests.map(humanIn)).toEqual([['start'], ['start', 'now'], ['start', 'now', 'later']]);
  expect(reasons(app)).toHaveLength(2);
});

test('inject does not wake, and a withdrawn message is never sent', async () => {
  const app = await boot();
  const dropped = userMessage('dropped');
  app.agent.inject('note');
  app.agent.inject(dropped);
  app.agent.withdraw(dropped.id);
  expect(app.agent.phase).toBe('idle');
  await app.prompt('task');
  expect(app.requests.map(humanIn)).toEqual([['note', 'task']]);
});

test('waiting messages survive a restart', async () => {
  const first = await busy();
  first.agent.followup('queued');
  await first.close();
  const app = await boot({ place: first.place, resume: first.agent.id });
  expect(app.agent.inbox['next-turn'].map(textOf)).toEqual(['queued']);
  expect([reasons(app), app.agent.phase]).toEqual([[{ kind: 'aborted', cause: 'disposed' }], 'idle']);
});

test('a wake during maintenance is latched', async () => {
  const app = await boot();
  const done = gate();
  const maintenance = app.agent.maintain(() => done);
  app.agent.followup('task');
  await expect(app.agent.maintain(async () => {})).rejects.toThrow('busy');
  expect([app.agent.phase, app.requests.length]).toEqual(['maintenance', 0]);
  done.open('result');
  await app.agent.idle();
  expect([await maintenance, app.requests.map(humanIn)]).toEqual(['result', [['task']]]);
});

test('cancelling clears the inbox, and steering sent after it joins the next turn', async () => {
  const app = await busy([says('ok')]);
  app.agent.followup('cleared');
  app.agent.cancel('user');
  app.agent.steer('instead');
  await app.agent.idle();
  expect(reasons(app)).toEqual([{ kind: 'aborted', cause: 'user' }, { kind: 'completed' }]);
  expect([app.results()[0].code, humanIn(app.requests[1])]).toEqual(['ABORTED', ['start', 'instead']]);
});

test('cancelling answers the calls that never started', async () => {
  const stop = toolPlugin({ name: 'stop', execute: (_, { agent }) => (agent.cancel('hook'), 'stopped') });
  const app = await boot({ plugins: [stop, echo], model: [callsAll(['stop', {}], ['echo', {}])] });
  app.agent.cancel('user');
  await app.prompt();
  expect(app.results().map(({ code }) => code)).toEqual([undefined, 'ABORTED_BEFORE_DISPATCH']);
  expect(reasons(app)).toEqual([{ kind: 'aborted', cause: 'hook' }]);
});

test('interrupted text is kept, without its calls', async () => {
  const app = await boot({
    model: [calls('echo', { text: 'x'.repeat(999) }, { text: 'So far', chunkChars: 3, delayMs: 5 })],
  });
  app.ctx.on(
    'session/event',
    (_, { data }) => data.chunk?.type === 'tool-call-delta' && app.agent.cancel('user'),
  );
  await app.prompt();
  expect(app.events('assistant/message')).toMatchObject([
    { interrupted: true, message: { content: [{ text: 'So far' }] } },
  ]);
});

test('a reply that hit the output limit runs no tool, and the next request says why', async () => {
  const app = await boot({
    plugins: [echo],
    model: [calls('echo', {}, { text: 'Half', finish: 'max-tokens' })],
  });
  await app.prompt();
  await app.prompt();
  expect([reasons(app)[0].kind, app.results()]).toEqual(['max-tokens', []]);
  expect(textOf(app.requests[1].messages.at(-2))).toContain('output limit');
});

test('listeners can block a turn, or keep it going', async () => {
  const app = await boot();
  app.ctx.on('agent/pre-step', (step, next) =>
    humanIn(step).includes('secret') ? { rejected: 'Not that.' } : next(),
  );
  app.ctx.on('agent/turn-stopping', ({ agent, step }) => void (step === 1 && agent.steer('more')));
  await app.prompt('secret');
  await app.prompt('fine');
  expect(reasons(app)).toEqual([{ kind: 'blocked', message: 'Not that.' }, { kind: 'completed' }]);
  expect(app.requests.map(humanIn)).toEqual([['fine'], ['fine', 'more']]);
});

test("a plugin's fault ends the turn with its calls answered, and the next turn works", async () => {
  const app = await boot({ plugins: [echo], model: [calls('echo', {}), says('ok')] });
  const off = app.ctx.on('tools/pre-execute', () => Promise.reject(new Error('broken policy')));
  await app.prompt();
  await off();
  await app.prompt();
  expect(reasons(app)).toMatchObject([
    { kind: 'error', failure: { message: 'broken policy' } },
    { kind: 'completed' },
  ]);
  expect(app.results()).toMatchObject([{ code: 'TOOL_NOT_STARTED' }]);
});

test('passing failures are retried within the step, visibly', async () => {
  const model = [fails('SERVER'), says(''), fails('RATE_LIMIT', { retryAfterMs: 30 }), says('ok')];
  const app = await boot({ model, rows: [quickRetries] });
  await app.prompt();
  expect(app.events('llm/retry')).toMatchObject([
    { retry: 1, step: 1 },
    { failure: { code: 'EMPTY_RESPONSE' } },
    { delayMs: 30 },
  ]);
  expect(app.events('assistant/message').map(({ message }) => textOf(message))).toEqual(['ok']);
});

test.each([
  ['AUTH', 1],
  ['QUOTA', 1],
  ['INVALID_REQUEST', 1],
  ['TIMEOUT', 6],
])('%s fails after %i requests, and retry() carries on', async (code, count) => {
  const app = await boot({ model: Array(count).fill(fails(code)), rows: [quickRetries] });
  await app.prompt('kept');
  app.agent.retry();
  await app.agent.idle();
  expect(reasons(app)).toMatchObject([{ kind: 'error', failure: { code } }, { kind: 'completed' }]);
  expect(humanIn(app.requests[count])).toEqual(['kept']);
});

test('cancelling ends the wait for a retry', async () => {
  const app = await boot({ model: [fails('RATE_LIMIT', { retryAfterMs: 600_000 })] });
  app.ctx.on(
    'session/event',
    (_, { type }) => type === 'llm/retry' && setImmediate(() => app.agent.cancel('user')),
  );
  await app.prompt();
  expect([app.events('llm/retry')[0].delayMs, reasons(app)[0].kind]).toEqual([60_000, 'aborted']);
});

test('a failed start leaves no agent and no lock', async () => {
  const app = await boot();
  await app.prompt();
  await app.agent.dispose();
  const agents = app.ctx.get('agents');
  const off = app.ctx.on('agent/session-start', () => Promise.reject(new Error('no')));
  await expect(agents.resume(app.agent.id)).rejects.toThrow('no');
  expect(agents.list()).toEqual([]);
  await off();
  expect((await agents.resume(app.agent.id)).id).toBe(app.agent.id);
});

test('the repeat guard advises at 3, 5, 8 and 16 equal calls, counted from the last message of the user', async () => {
  const same = (count) =>
    Array.from({ length: count }, (_, n) => calls('echo', n % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 }));
  const app = await boot({ plugins: [echo], model: [...same(2), says('ok'), ...same(16), says('ok')] });
  await app.prompt();
  await app.prompt();
  const advice = app.events('user/message').filter(({ source }) => source.name === 'repeat-guard');
  expect(advice.map((message) => /(\d+) times/.exec(textOf(message))[1])).toEqual(['3', '5', '8', '16']);
});

test('every listener hears the start of a session, whatever the others return', async () => {
  const app = await boot();
  const heard = [];
  for (const name of ['one', 'two']) app.ctx.on('agent/session-start', () => heard.push(name));
  await app.ctx.get('agents').create();
  expect(heard).toEqual(['one', 'two']);
});

test('a listener of the log can cancel', async () => {
  const app = await boot({ plugins: [echo], model: [calls('echo', {})] });
  app.ctx.on('session/event', (_, { type }) => type === 'tool/call' && app.agent.cancel('hook'));
  app.agent.followup('one');
  await app.prompt('two');
  expect([app.results()[0].code, reasons(app), app.agent.inbox['next-turn'], app.errors]).toEqual([
    'ABORTED_BEFORE_DISPATCH',
    [{ kind: 'aborted', cause: 'hook' }],
    [],
    [],
  ]);
});

test('after a failure, queued turns wait, and only an explicit "retry" tries again', async () => {
  const app = await boot({ model: [() => (app.agent.followup('queued'), fails('AUTH')())] });
  app.ctx.on('agent/request-error', () => undefined, { prepend: true });
  await app.prompt();
  expect([app.requests.length, app.agent.inbox['next-turn'].map(textOf)]).toEqual([1, ['queued']]);
});

test('a followup that runs alone leaves the queue waiting', async () => {
  const first = await busy();
  first.agent.followup('queued');
  await first.close();
  const app = await boot({ place: first.place, resume: first.agent.id });
  app.agent.followup('now', { alone: true });
  await app.agent.idle();
  expect([app.requests.map(humanIn), app.agent.inbox['next-turn'].map(textOf)]).toEqual([
    [['start', 'now']],
    ['queued'],
  ]);
});
