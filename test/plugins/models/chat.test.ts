import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf, toolResultMessage } from '../../../src/contracts/message.ts';
import { boot, calls, says } from '../../support/app.ts';
import { delta, event, serveModel } from '../../support/model-server.ts';
import { toolPlugin } from '../../support/tools.ts';

const echo = toolPlugin({ name: 'echo', execute: (args) => args });
const STOP = delta({}, 'stop');
const fragment = (fields) => delta({ tool_calls: [fields] });

async function talk(replies, { model = 'deepseek', rows = [], env, settings } = {}) {
  const server = await serveModel(replies);
  const app = await boot({
    plugins: [echo],
    env: { ...server.env, OPENAI_BASE_URL: `${server.url}/v1/`, ...env },
    settings: { model, ...settings },
    rows: [{ id: 'retry', config: { firstDelayMs: 1 } }, ...rows],
  });
  await app.prompt();
  const messages = () => app.events('assistant/message').map(({ message }) => message);
  const { reason } = app.events('turn/end')[0];
  return { ...app, sent: server.requests, messages, reason };
}
const assistantsIn = ({ messages }) => messages.filter(({ role }) => role === 'assistant');

test('DeepSeek gets its reasoning back in every later request, each of which extends the last', async () => {
  const app = await talk([calls('echo', { a: 1 }, { reasoning: 'Hmm.' }), says('One.'), says('Two.')]);
  await app.prompt();
  const [first, , last] = app.sent;
  expect(first).toMatchObject({
    path: '/chat/completions',
    model: 'deepseek-flash',
    stream: true,
    headers: { authorization: 'Bearer sk-test-not-a-real-key' },
  });
  expect(assistantsIn(last)).toEqual([
    {
      role: 'assistant',
      content: '',
      reasoning_content: 'Hmm.',
      tool_calls: [{ id: 'call_1_0', type: 'function', function: { name: 'echo', arguments: '{"a":1}' } }],
    },
    { role: 'assistant', content: 'One.', reasoning_content: '' },
  ]);
  expect(last.bytes.toString().startsWith(first.bytes.toString().slice(0, -2))).toBe(true);
  expect(app.events('request/sent').map(({ bodyHash }) => bodyHash)).toEqual(
    app.sent.map(({ bytes }) => createHash('sha256').update(bytes).digest('hex')),
  );
  expect(app.events('assistant/message')[0].usage).toMatchObject({
    inputTokens: 1200,
    outputTokens: 20,
    cacheReadTokens: 900,
  });
});

test('a compatible server needs no key, and gets reasoning and signatures back as it sent them', async () => {
  const raw = [
    delta({ reasoning: 'Hm', reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Hm' }] }),
    delta({
      reasoning: 'm.',
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'm.', signature: 's' }],
    }),
    fragment({ id: 'a', function: { name: 'echo', arguments: '{}' } }),
    fragment({ extra_content: { google: { thought_signature: 't' } } }),
    STOP,
  ];
  const { sent } = await talk([{ raw }, says('Done.')], { model: 'openai-compatible/org/coder' });
  expect([sent[0].path, sent[0].model, sent[0].headers.authorization]).toEqual([
    '/v1/chat/completions',
    'org/coder',
    undefined,
  ]);
  expect(assistantsIn(sent[1])).toEqual([
    {
      role: 'assistant',
      content: '',
      reasoning: 'Hmm.',
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Hmm.', signature: 's' }],
      tool_calls: [expect.objectContaining({ extra_content: { google: { thought_signature: 't' } } })],
    },
  ]);
});

const opening = (id, index, text) => fragment({ index, id, function: { name: 'echo', arguments: text } });
const more = (index, text, id = null) => fragment({ index, id, function: { name: null, arguments: text } });

test.each([
  ['later fragments with a null name', [opening('a', 0, '{"n"'), more(0, ':1}')], ['{"n":1}']],
  ['the id on every fragment', [opening('a', 0, '{"n"'), more(0, ':1}', 'a')], ['{"n":1}']],
  [
    'interleaved calls',
    [opening('a', 0, '{"n"'), opening('b', 1, '{"n":2}'), more(0, ':1}')],
    ['{"n":1}', '{"n":2}'],
  ],
  [
    'index 0 for every call',
    [opening('a', 0, '{"n":1}'), opening('b', 0, '{"n"'), more(0, ':2}')],
    ['{"n":1}', '{"n":2}'],
  ],
  ['no index', [opening('a', undefined, '{"n"'), more(undefined, ':1}')], ['{"n":1}']],
  ['no ids', [opening('', 0, '{"n":1}'), opening('', 1, '{"n":2}')], ['{"n":1}', '{"n":2}']],
  [
    'neither ids nor indexes',
    [opening('', undefined, '{"n":1}'), opening('', undefined, '{"n":2}')],
    ['{"n":1}', '{"n":2}'],
  ],
  ['one id for two calls', [opening('a', 0, '{"n":1}'), opening('a', 1, '{"n":2}')], ['{"n":1}', '{"n":2}']],
  ['a late name', [fragment({ index: 0, id: 'a' }), opening(null, 0, '{"n":1}')], ['{"n":1}']],
  ['empty arguments', [opening('a', 0, '')], ['{}']],
  ['arguments as an object', [opening('a', 0, { n: 1 })], ['{"n":1}']],
])('calls are assembled with %s', async (_, fragments, expected) => {
  const app = await talk([{ raw: [': keep-alive\n\n', ...fragments, STOP] }, says('Done.')]);
  expect([app.results().map(({ text }) => text), app.reason.kind]).toEqual([expected, 'completed']);
});

test('invalid arguments earn an error, and are replayed as {}', async () => {
  const app = await talk([{ raw: [opening('a', 0, '{oops'), STOP] }, says('Done.')]);
  expect([app.results()[0].code, assistantsIn(app.sent[1])[0].tool_calls[0].function.arguments]).toEqual([
    'INVALID_ARGS',
    '{}',
  ]);
});

test('however the content and the bytes are split, the message is the same', async () => {
  const content = [...'\n<think>a < b, 深度</think>\n\nUse <think> 🐋 tags.'];
  const cutAt = (whole, cuts) =>
    [0, ...cuts.map((cut) => cut % whole.length).sort((a, b) => a - b), whole.length].flatMap(
      (end, n, all) => (n ? [whole.slice(all[n - 1], end)] : []),
    );
  const cuts = fc.array(fc.nat(), { maxLength: 12, size: 'max' });
  const replies = fc.sample(fc.tuple(cuts, cuts), { seed: 1, numRuns: 25 }).map(([inText, inBytes]) => {
    const stream =
      cutAt(content, inText)
        .map((piece) => delta({ content: piece.join('') }))
        .join('') + STOP;
    return { raw: cutAt(Buffer.from(stream), inBytes), delayMs: 1 };
  });
  const app = await talk(replies);
  while (app.sent.length < replies.length) await app.prompt();
  const expected = [
    { type: 'reasoning', text: 'a < b, 深度' },
    { type: 'text', text: 'Use <think> 🐋 tags.' },
  ];
  expect(app.messages()).toMatchObject(replies.map(() => ({ content: expected })));
});

const half = [delta({ content: 'Half' }), opening('a', 0, '{}')];

test.each([
  ['a dropped connection', { raw: half, drop: true }, 'TRANSPORT'],
  ['an end with no finish reason', { raw: half }, 'TRANSPORT'],
  ['a damaged event', { raw: [...half, 'data: {"choi\n\n', STOP] }, 'TRANSPORT'],
  [
    'an error inside the stream',
    { raw: [...half, event({ error: { message: 'Oops', code: 502 } })] },
    'SERVER',
  ],
  ['a lack of resources', { raw: [...half, delta({}, 'insufficient_system_resource')] }, 'SERVER'],
  ['silence', { raw: [...half, STOP], delayMs: 5000 }, 'TIMEOUT'],
  ["a proxy's error page", { status: 502, body: '<html><title>Bad Gateway</title></html>' }, 'SERVER'],
  [
    'a rate limit',
    { status: 429, headers: { 'retry-after-ms': '1' }, body: [{ error: { message: 'quota' } }] },
    'RATE_LIMIT',
  ],
])('%s is retried, and nothing of it is kept or run', async (_, broken, code) => {
  const rows = code === 'TIMEOUT' ? [{ id: 'llm', config: { silenceMs: 1500 } }] : [];
  const app = await talk([broken, says('Whole.')], { rows });
  expect(app.events('llm/retry')).toMatchObject([{ failure: { code } }]);
  expect([app.messages().map(textOf), app.results()]).toEqual([['Whole.'], []]);
});

test('a connection that drops after the finish reason costs nothing', async () => {
  const app = await talk([{ raw: [delta({ content: 'Whole.' }), STOP], drop: true, delayMs: 20 }]);
  expect([app.messages().map(textOf), app.sent.length]).toEqual([['Whole.'], 1]);
});

const refusal = (status, message, code, headers) => ({ status, headers, body: { error: { message, code } } });

test.each([
  [
    refusal(401, 'Bad key sk-test-not-a-real-key'),
    'AUTH',
    'rejected the key from DEEPSEEK_API_KEY (401: "Bad key [key]")',
  ],
  [refusal(402, 'Insufficient Balance'), 'QUOTA', 'no balance'],
  [refusal(429, 'Spent', 'insufficient_quota'), 'QUOTA', 'no balance'],
  [refusal(400, "This model's maximum context length is 9 tokens"), 'CONTEXT_WINDOW_EXCEEDED', 'longer than'],
  [refusal(404, 'No such model'), 'INVALID_REQUEST', "Check the model's name and DEEPSEEK_BASE_URL"],
  [refusal(500, 'Final', null, { 'x-should-retry': 'false' }), 'SERVER', 'Final'],
  [
    { status: 200, headers: { 'content-type': 'text/html' }, body: '<p>Log in</p>' },
    'INVALID_REQUEST',
    'answered with text/html',
  ],
])('%j fails at once with its cause', async (reply, code, words) => {
  const app = await talk([reply], { rows: [{ id: 'compaction', disabled: true }] });
  expect([app.reason.failure, app.sent.length]).toEqual([
    { code, message: expect.stringContaining(words) },
    1,
  ]);
});

test('a server that never answered is not waited for', async () => {
  const app = await talk([], { env: { DEEPSEEK_BASE_URL: 'http://127.0.0.1:1' } });
  expect(app.reason.failure.message).toContain('cannot be reached at http://127.0.0.1:1');
  expect(app.events('llm/retry')).toEqual([]);
});

test('a provider from config is used with its own key', async () => {
  const server = await serveModel([says('Hi.')]);
  const gateway = {
    wire: 'chat',
    baseUrl: server.url,
    apiKey: '${env:GATEWAY_KEY}',
    models: { coder: { contextWindow: 128000 } },
  };
  const app = await talk([], {
    model: 'coder',
    settings: { providers: { gateway }, effort: 'low' },
    env: { GATEWAY_KEY: 'own' },
  });
  expect(server.requests).toMatchObject([
    { model: 'coder', reasoning_effort: 'low', headers: { authorization: 'Bearer own' } },
  ]);
  expect(app.events('request/context')).toEqual([
    { provider: 'gateway', model: 'coder', contextWindow: 128000 },
  ]);
});

test.each([
  ['anthropic/claude-sonnet-5.6', { type: 'ephemeral' }],
  ['moonshotai/kimi-k2', undefined],
])('OpenRouter is asked to cache for %s only if that takes marks', async (name, mark) => {
  const server = await serveModel([]);
  const env = { OPENROUTER_BASE_URL: server.url, OPENROUTER_API_KEY: 'sk-or' };
  await talk([], { model: `openrouter/${name}`, env });
  expect(server.requests.map(({ cache_control }) => cache_control)).toEqual([mark]);
});

test("version 1 of the adapter still gives the bytes that it sent for another model's replies", async () => {
  const { ctx } = await talk([]);
  const source = { kind: 'model', provider: 'other', model: 'm' };
  const content = [{ type: 'tool-call', id: 'a:0', name: 'f', arguments: '{}' }];
  const messages = [{ id: 'x', role: 'assistant', content, source }, toolResultMessage('a:0', 'Ok', false)];
  const header = { config: { provider: 'deepseek', model: 'm' }, system: 'S', tools: [] };
  const idIn = (adapter) =>
    JSON.parse(Buffer.concat(ctx.get('llm').adapter(adapter).encode({ header, messages }))).messages[2]
      .tool_call_id;
  expect([idIn('chat@1'), idIn('chat@2')]).toEqual(['a:0', expect.stringMatching(/^[a-z\d]{9}$/i)]);
});

test.each([
  ['gpt-6.2-sol', 'max_completion_tokens'],
  ['gpt-oss-20b', 'max_tokens'],
])('%s gets its output cap as %s', async (name, field) => {
  const providers = { 'openai-compatible': { models: { [name]: { maxTokens: 500 } } } };
  const { sent } = await talk([], { model: `openai-compatible/${name}`, settings: { providers } });
  expect(sent).toMatchObject([{ [field]: 500, flaw: undefined }]);
});

test('a deviation from config adds to those of the shipped provider', async () => {
  const providers = { deepseek: { adapterDefaults: { maxImages: 5 } } };
  const { sent } = await talk([calls('echo', {})], { settings: { providers } });
  expect(assistantsIn(sent[1])).toMatchObject([{ reasoning_content: '' }]);
});

test('a long, fast reply is whole although the server hangs up right after it', async () => {
  const words = Array.from({ length: 300 }, (_, n) => `${n} `.padEnd(100, '.'));
  const app = await talk([
    { raw: [...words.map((content) => delta({ content })), STOP], drop: true, delayMs: 1 },
  ]);
  expect(app.agent.session.last('assistant/message').data.message.content[0].text).toBe(words.join(''));
});
