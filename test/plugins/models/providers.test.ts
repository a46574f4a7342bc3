import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { activityOf } from '../../../src/view/status.ts';
import { boot, calls, says } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { makePlace } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';

const command = (app, input) =>
  app.ctx.get('commands').parse(app.agent, input).run(new AbortController().signal);

async function bootOn(replies, { model = 'deepseek', pages, settings, env = () => ({}), ...options } = {}) {
  const server = await serveModel(replies, pages);
  const app = await boot({
    ...options,
    settings: { model, ...settings },
    env: { ...server.env, ...env(server.url) },
  });
  return { ...app, sent: server.requests, server };
}

describe('the catalogue', () => {
  test.each([
    [['DEEPSEEK_API_KEY', 'ANTHROPIC_API_KEY'], 'deepseek'],
    [['ANTHROPIC_API_KEY', 'OPENAI_API_KEY'], 'anthropic'],
    [['OPENAI_API_KEY', 'GEMINI_API_KEY'], 'openai'],
    [['GEMINI_API_KEY'], 'gemini'],
  ])('with %j, the default is %s', async (keys, provider) => {
    const env = Object.fromEntries(keys.map((name) => [name, 'sk-1']));
    const { ctx } = await boot({ env });
    expect(ctx.get('llm').resolve('').provider).toBe(provider);
  });

  const ELSEWHERE = 'http://127.0.0.1:1/v1';
  const configured = { 'openai-compatible': { baseUrl: ELSEWHERE, models: { mine: {} } } };
  test.each([
    ['coder', ELSEWHERE, {}, 'openai-compatible'],
    ['coder', '', configured, 'openai-compatible'],
    ['', '', configured, 'openai-compatible'],
    ['coder', '', {}, 'openai'],
    ['coder', 'https://eu.api.openai.com/v1', {}, 'openai'],
    ['coder', '', { openai: { baseUrl: ELSEWHERE } }, 'openai'],
    ['', ELSEWHERE, {}, 'openai'],
    ['openai/coder', ELSEWHERE, {}, 'openai'],
    ['gpt-6.2-sol', ELSEWHERE, {}, 'openai'],
  ])('with OPENAI_API_KEY, "%s" at "%s" with %j goes to %s', async (name, url, providers, provider) => {
    const { ctx } = await boot({
      env: { OPENAI_API_KEY: 'sk-1', OPENAI_BASE_URL: url },
      settings: { providers },
    });
    expect(ctx.get('llm').resolve(name).provider).toBe(provider);
  });

  test.each([
    [
      'adapterDefaults: { thinkingSwich: true }',
      /thinkingSwich is not a key of the chat wire.*thinkingSwitch/,
    ],
    [
      'defaults: { adapterDefaults: { maxImages: many } }',
      /defaults.adapterDefaults.maxImages must be a number/,
    ],
    [
      'models: { m: { adapterDefaults: { cacheMarks: "no" } } }',
      /m.adapterDefaults.cacheMarks must be true or false/,
    ],
  ])('%s is refused', async (entry, message) => {
    const place = makePlace({ files: { 'patch.yml': `providers: { deepseek: { ${entry} } }` } });
    const { code, stderr } = await runDsh(place, ['models', '--patch', 'patch.yml']);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test('a long wait names the provider by its label', async () => {
    const app = await bootOn([says('Hi')]);
    await app.prompt();
    const view = { turn: {}, running: new Map(), lastEventAt: 0, model: app.events('request/context')[0] };
    expect(activityOf(view, 20_000)).toMatch(/^Waiting for DeepSeek,/);
  });

  test.each([
    ['Monday 02:00', '2027-01-04T02:00:00Z', 1],
    ['Monday 04:00', '2027-01-04T04:00:00Z', 0.5],
    ['Sunday 02:00', '2027-01-03T02:00:00Z', 0.5],
  ])("DeepSeek's reply on %s UTC costs what that hour does", async (_, now, factor) => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(now) });
    onTestFinished(() => void vi.useRealTimers());
    const app = await bootOn([says('Hi')]);
    await app.prompt();
    const peak = (300 * 0.3 + 900 * 0.006 + 20 * 1.2) / 1e6;
    expect(app.events('assistant/message')[0].usage.costUsd).toBeCloseTo(peak * factor, 12);
  });

  test.each([
    ['anthropic', 'ANTHROPIC', '', '/v1/messages'],
    ['anthropic', 'ANTHROPIC', '/v1/', '/v1/messages'],
    ['openai', 'OPENAI', '/v1', '/v1/responses'],
    ['gemini', 'GEMINI', '/v1beta/openai', '/v1beta/openai/chat/completions'],
    ['openrouter/lab/coder', 'OPENROUTER', '/api/v1', '/api/v1/chat/completions'],
  ])('%s completes a tool call from its variables alone (%#)', async (model, prefix, base, path) => {
    const env = (url) => ({ [`${prefix}_API_KEY`]: 'sk-1', [`${prefix}_BASE_URL`]: url + base });
    const app = await bootOn([calls('glob', { pattern: '*' }), says('Done.')], { model, env });
    await app.prompt();
    expect(app.events('turn/end')[0].reason).toEqual({ kind: 'completed' });
    expect(app.sent.map((request) => request.path)).toEqual([path, path]);
  });

  test('an unknown price gives no cost, and an override keeps the rest of a model', async () => {
    const longPrice = { above: 1000, input: 2, output: 10 };
    const providers = { deepseek: { offPeak: undefined, models: { 'deepseek-flash': { longPrice } } } };
    const app = await bootOn([says('One'), says('Two')], { settings: { providers } });
    await app.prompt();
    await command(app, '/model unheard-of');
    await app.prompt();
    expect(app.events('assistant/message').map(({ usage }) => usage.costUsd)).toEqual([0.0026, undefined]);
    expect(app.events('request/context').map(({ contextWindow }) => contextWindow)).toEqual([1e6, 64_000]);
  });

  test("a listener in the agent's scope sees the cost of a request beside the conversation", async () => {
    const app = await bootOn([says('Aside')]);
    const costs = [];
    app.agent.ctx.on('llm/stream', async function* (_, next) {
      for await (const chunk of next()) {
        if (chunk.type === 'usage') costs.push(chunk.usage.costUsd);
        yield chunk;
      }
    });
    const { session } = app.agent;
    const llm = app.ctx.get('llm');
    const request = { session, system: '', tools: [], messages: [], signal: new AbortController().signal };
    const { usage } = await llm.ask({ ...request, model: llm.pin(llm.select(session)) });
    expect(usage.costUsd).toBeGreaterThan(0);
    expect(costs).toEqual([usage.costUsd]);
  });

  test.each([
    ['deepseek', 'medium', 'high'],
    ['deepseek', 'xhigh', 'high'],
    ['deepseek', 'minimal', 'low'],
    ['anthropic', 'off', 'low'],
    ['gemini', 'max', 'high'],
    ['ollama/any', 'xhigh', 'xhigh'],
  ])('%s gets the effort %s as %s', async (name, effort, sent) => {
    const env = { DEEPSEEK_API_KEY: 'k', ANTHROPIC_API_KEY: 'k', GEMINI_API_KEY: 'k' };
    const llm = (await boot({ env, settings: { effort } })).ctx.get('llm');
    expect(llm.pin(llm.resolve(name)).config.effort).toBe(sent);
  });
});

describe('/model', () => {
  test('outranks the command line, and survives a resume without a request in between', async () => {
    const app = await bootOn([says('One'), says('Two')]);
    await app.prompt();
    expect((await command(app, '/model deepseek-v4-pro MAX')).text).toBe(
      'Using deepseek/deepseek-v4-pro, effort max.',
    );
    expect(app.ctx.get('llm').select(app.agent.session).model).toBe('deepseek-v4-pro');
    await app.close();
    await runDsh(app.place, ['-c', '-p', 'More'], { env: app.server.env });
    await runDsh(app.place, ['-c', '-p', 'More', '-m', 'deepseek-flash'], { env: app.server.env });
    expect(app.sent.map(({ model, reasoning_effort }) => [model, reasoning_effort])).toEqual([
      ['deepseek-flash', undefined],
      ['deepseek-v4-pro', 'max'],
      ['deepseek-flash', undefined],
    ]);
  });

  test('is for this session, unless it is saved', async () => {
    const app = await bootOn([], { homeFiles: { '.dsh/config.yml': '# Mine\neffort: low\n' } });
    const ofNewSession = async () =>
      app.ctx.get('llm').select((await app.ctx.get('agents').create()).session).model;
    await command(app, '/model deepseek-v4-pro');
    expect(await ofNewSession()).toBe('deepseek-flash');
    await command(app, '/model high --save');
    expect(await ofNewSession()).toBe('deepseek-v4-pro');
    expect(readFileSync(join(app.home, 'config.yml'), 'utf8')).toBe(
      '# Mine\neffort: high\nmodel: deepseek/deepseek-v4-pro\n',
    );
  });

  test.each([
    ['anthropic', 'needs a key'],
    ['antropic/claude', 'not clear which provider'],
    ['one two', 'Give one model'],
  ])('%s is refused, and the model stays', async (args, reason) => {
    const app = await bootOn([]);
    expect(await command(app, `/model ${args}`)).toEqual({
      kind: 'error',
      text: expect.stringContaining(reason),
    });
    expect(app.events('model/choice')).toEqual([]);
  });

  test('a smaller window is compacted for before the next request', async () => {
    const providers = { deepseek: { models: { small: { contextWindow: 12_000 } } } };
    const long = { text: 'word '.repeat(3000), inputTokens: 11_000 };
    const app = await bootOn([long, long, long, ...Array(5).fill(says('In short.'))], {
      settings: { providers },
    });
    for (let turn = 0; turn < 3; turn++) await app.prompt();
    await command(app, '/model small');
    await app.prompt();
    expect(app.events('compaction/start')).toHaveLength(1);
    expect(Math.max(...app.sent.slice(3).map(({ bytes }) => bytes.length))).toBeLessThan(4 * 12_000);
  });
});

describe('local servers', () => {
  const list = (entry) => ({ '/v1/models': { data: [{ id: 'm', ...entry }] } });
  const props = { '/props': { default_generation_settings: { n_ctx: 4096 } } };
  const library = { models: [{ loaded_instances: [{ id: 'm', config: { context_length: 4096 } }] }] };
  const env = (url) => ({
    OLLAMA_HOST: url.replace('http://127.0.0.1', '0.0.0.0'),
    LLAMACPP_BASE_URL: url,
    LMSTUDIO_BASE_URL: `${url}/v1/`,
    OPENAI_BASE_URL: `${url}/v1`,
  });
  const running = { models: [{ name: 'm:latest', context_length: 4096 }] };

  test.each([
    ['ollama', { ...list({ id: 'm:latest' }), '/api/ps': running }, 'OLLAMA_CONTEXT_LENGTH'],
    ['llamacpp', { ...list({ id: 'other.gguf' }), ...props }, '-c 64000'],
    ['lmstudio', { ...list(), '/api/v1/models': library }, 'Load it again'],
    ['openai-compatible', list({ owned_by: 'vllm', max_model_len: 4096 }), '--max-model-len'],
    ['openai-compatible', { ...list({ owned_by: 'llamacpp' }), ...props }, '-c 64000'],
  ])('%s is free, has its real context, and gets one warning (%#)', async (provider, pages, remedy) => {
    const app = await bootOn([says('One'), says('Two')], { model: `${provider}/m`, pages, env });
    await app.prompt();
    await app.prompt();
    expect(app.events('request/context')).toMatchObject([{ contextWindow: 4096 }]);
    expect(app.events('assistant/message')[0].usage.costUsd).toBe(0);
    expect(app.sent[0].path).toBe('/v1/chat/completions');
    expect(app.notices.filter(({ text }) => text.includes('only 4096 tokens'))).toEqual([
      { level: 'warning', text: expect.stringContaining(remedy) },
    ]);
  });

  test.each([
    ['vllm', 0, 1],
    ['openai', 2, 0],
  ])('with --max-cost, a server whose models are of %s gives exit code %i', async (owned_by, code, sent) => {
    const { url, requests } = await serveModel([says('One')], list({ owned_by }));
    const args = ['-p', 'Hi', '-m', 'openai-compatible/m', '--max-cost', '1'];
    expect([(await runDsh(makePlace(), args, { env: env(url) })).code, requests.length]).toEqual([
      code,
      sent,
    ]);
  });

  test('a model that the first request loads is asked about again, as is a server that was restarted', async () => {
    const pages = { ...list({ id: 'm:latest' }), '/api/ps': { models: [] } };
    const load = (context_length) => (pages['/api/ps'] = { models: [{ name: 'm:latest', context_length }] });
    const loading = () => (load(16_384), calls('glob', { pattern: '*' }));
    const app = await bootOn([loading, says('One'), says('Two')], { model: 'ollama/m', pages, env });
    await app.prompt();
    load(131_072);
    await app.prompt();
    expect(app.events('request/context').map(({ contextWindow }) => contextWindow)).toEqual([
      64_000, 16_384, 131_072,
    ]);
  });

  test('a server that was restarted with less context gets a compacted conversation at once', async () => {
    const pages = list({ id: 'm:latest' });
    const load = (context_length) => (pages['/api/ps'] = { models: [{ name: 'm:latest', context_length }] });
    const replies = [{ ...says('word '.repeat(12_000)), inputTokens: 2000 }, says('Summary'), says('Two')];
    const app = await bootOn(replies, { model: 'ollama/m', pages, env });
    load(131_072);
    await app.prompt();
    load(2100);
    await app.prompt();
    expect(app.sent[1].bytes.toString()).toContain('Summarise the conversation');
  });

  test('a gateway on loopback is not taken to be free, and a hosted provider is asked nothing', async () => {
    const asked = vi.fn(() => ({ data: [] }));
    const pages = { ...list({ owned_by: 'openai' }), '/models': asked };
    const app = await bootOn([says('One'), says('Two')], { model: 'openai-compatible/m', pages, env });
    await app.prompt();
    await command(app, '/model deepseek');
    await app.prompt();
    expect(app.events('assistant/message')[0].usage.costUsd).toBeUndefined();
    expect(asked).not.toHaveBeenCalled();
  });
});

describe('dsh models', () => {
  test('lists prices, says which are unknown, and needs no key', async () => {
    const { code, stdout } = await runDsh(makePlace(), ['models']);
    expect(code).toBe(0);
    expect(stdout.match(/^\S+(?=: )/gm).join(' ')).toBe(
      'deepseek anthropic openai openai-compatible openrouter gemini ollama llamacpp lmstudio',
    );
    expect(stdout).toMatch(
      /claude-sonnet-5-6 +1M +\$2\.00 in, \$10\.00 out[^]*gemini-3.8-flash +1M +price unknown/,
    );
  });

  test('asks a provider that is named, and later runs know what it said', async () => {
    const data = [
      { id: 'lab/coder', context_length: 200_000, pricing: { prompt: '0.000001', completion: '0.000005' } },
      { id: 'lab/auto\x1b[2J', context_length: null, pricing: { prompt: '-1', completion: '-1' } },
    ];
    const { url } = await serveModel([], { '/key': {}, '/models': { data } });
    const [place, env] = [makePlace(), { OPENROUTER_BASE_URL: url, OPENROUTER_API_KEY: 'sk-1' }];
    const { stdout } = await runDsh(place, ['models', 'openrouter', '--json'], { env });
    expect(JSON.parse(stdout).map(({ price }) => price)).toEqual([{ input: 1, output: 5 }, null]);
    expect((await runDsh(place, ['models'], { env })).stdout).not.toContain('\x1b');
    const llm = (await boot({ place, env })).ctx.get('llm');
    expect(llm.pin(llm.resolve('openrouter/lab/coder')).info).toMatchObject({
      contextWindow: 200_000,
      price: { input: 1 },
    });
  });

  test('fails when the named server is away', async () => {
    const { code, stderr } = await runDsh(makePlace(), ['models', 'ollama']);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Start it, or check OLLAMA_HOST/)]);
  });
});
