import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { boot, calls } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { openEditor } from '../../support/editor.ts';
import { makePlace } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { startTerminal } from '../../support/terminal-app.ts';

const KEY = 'sk-test-not-a-real-key';
const hit = (name, more) => ({ url: `https://example.com/${name}`, title: name, ...more });

/** `answer` gets the query, and gives the body or `[status, body]`. */
async function serve(answer) {
  const asked = [];
  const server = createServer(async (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url, 'http://x');
    const text = Buffer.concat(await request.toArray()).toString();
    const sent = text ? JSON.parse(text) : Object.fromEntries(searchParams);
    asked.push({ path, sent, authorization: request.headers.authorization });
    const reply = answer(sent.query ?? sent.q);
    const [status, body] = Array.isArray(reply) ? reply : [200, reply];
    response
      .writeHead(status, { location: '/moved' })
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, asked, close };
}

async function search(queries, { settings, ...options } = {}) {
  const model = [calls('web_search', { queries }), calls('web_search', { queries })].slice(
    0,
    options.times ?? 1,
  );
  const app = await boot({ model, settings: { allow: ['web_search'], ...settings }, ...options });
  await app.prompt();
  const isOffered = app.requests[0].header.tools.some(({ name }) => name === 'web_search');
  return { ...app, ...app.results()[0], isOffered };
}

test('without an engine the tool is not offered, and a plugin can add one', async () => {
  expect(await search(['a'])).toMatchObject({ isOffered: false, code: 'NO_SEARCH' });
  const engine = { host: () => 'search.test', search: async (query) => [hit(query)] };
  const plugins = [{ inject: ['webSearch'], apply: (ctx) => void ctx.webSearch.register(engine) }];
  expect(await search(['a'], { plugins })).toMatchObject({
    isOffered: true,
    text: '- [a](https://example.com/a)',
  });
});

test.each(['', '/v1'])('DeepSeek is asked at the address%s of its models, with their key', async (suffix) => {
  const found = hit('a', { snippet: 'Two\nlines.', summary: 'Long.', date: '2026-01-02' });
  const { url, asked } = await serve(() => ({ results: [found] }));
  const env = { DEEPSEEK_BASE_URL: url + suffix, DEEPSEEK_API_KEY: KEY };
  const { text } = await search(['a'], { env });
  expect(text).toBe('- [a](https://example.com/a) (2026-01-02)\n  Two lines.');
  const sent = { query: 'a', count: 8, need_content: false };
  expect(asked).toEqual([{ path: '/v1/tools/search', sent, authorization: `Bearer ${KEY}` }]);
});

test('SearXNG comes first, and queries share eight distinct sources', async () => {
  const deepseek = await serve(() => ({ results: [] }));
  const { url, asked } = await serve((query) => {
    if (query === 'bad') return [500, ''];
    const own = Array.from({ length: 9 }, (_, rank) => hit(query + rank, { publishedDate: null }));
    return { results: [hit(`both#${query}`), { url: 'javascript:alert(1)' }, ...own] };
  });
  const env = { DEEPSEEK_API_KEY: KEY, DEEPSEEK_BASE_URL: deepseek.url };
  const settings = { searxng: `${url.replace('//', '//me:p%40ss@')}/sx/` };
  const { text } = await search(['a', 'bad', 'b'], { env, settings });
  expect([...text.matchAll(/^- \[(.*?)\]/gm)].map(([, title]) => title).join()).toBe(
    'both#a,a0,b0,a1,b1,a2,b2,a3',
  );
  expect(text).toMatch(/"bad" failed: .*HTTP 500/);
  const authorization = `Basic ${btoa('me:p@ss')}`;
  expect(asked).toContainEqual({ path: '/sx/search', sent: { q: 'a', format: 'json' }, authorization });
  expect(deepseek.asked).toEqual([]);
});

test.each([
  [[403, 'Forbidden'], 'search.formats'],
  [[302, ''], 'HTTP 302'],
  ['<html>', 'did not answer with search results'],
  [{ results: [], unresponsive_engines: [['bing', 'timeout']] }, 'bing: timeout'],
  [{ results: [] }, 'No results.'],
])('the reply %j is explained', async (reply, words) => {
  const { url, asked } = await serve(() => reply);
  expect((await search(['a'], { env: { SEARXNG_URL: url } })).text).toContain(words);
  expect(asked).toHaveLength(1);
});

test('a server that is down, and an address that is none, are named', async () => {
  const { url, close } = await serve(() => '');
  close();
  expect((await search(['a'], { settings: { searxng: url } })).text).toContain('ECONNREFUSED');
  expect((await search(['a'], { settings: { searxng: 'localhost:8080' } })).text).toContain('must be a URL');
});

test('nothing is sent without consent, and one yes lasts the session', async () => {
  const { url: searxng, asked } = await serve(() => ({ results: [] }));
  const unattended = await search(['a'], { settings: { searxng, allow: [] } });
  expect(unattended.notices.at(-1).text).toContain('--allow');
  expect((await search(['a'], { settings: { searxng, deny: ['network'] } })).code).toBe('DENIED');
  expect(asked).toEqual([]);
  const { questions } = await search(['a'], {
    settings: { searxng, allow: [] },
    answers: ['once'],
    times: 2,
  });
  expect([questions.length, questions[0].body.text, asked.length]).toEqual([1, 'a', 2]);
});

test('a query that finds something counts towards the cost and its budget, and keeps its result', async () => {
  const { url } = await serve((query) =>
    query === 'bad' ? [400, ''] : { results: query === 'none' ? [] : [hit(query)] },
  );
  const model = await serveModel([calls('web_search', { queries: ['a', 'b', 'none', 'bad'] })]);
  const price = { input: 0, output: 0 };
  const config = {
    providers: { free: { wire: 'chat', baseUrl: model.env.DEEPSEEK_BASE_URL, models: { m: { price } } } },
  };
  const place = makePlace({ homeFiles: { '.dsh/config.yml': JSON.stringify(config) } });
  const args = ['-p', 'x', '-m', 'free/m', '--allow', 'web_search', '--max-cost', '0.001'];
  const env = { DEEPSEEK_BASE_URL: url, DEEPSEEK_API_KEY: KEY };
  const { code, stdout } = await runDsh(place, [...args, '--output-format', 'stream-json'], { env });
  expect([code, model.requests.length]).toEqual([3, 1]);
  expect(JSON.parse(stdout.trim().split('\n').at(-1))).toMatchObject({ status: 'budget', costUsd: 0.0015 });
  expect(stdout).toContain('https://example.com/b');
});

/** A free model, which searches once itself and once through a subagent, at a dollar a search. */
function paidSearches() {
  const searches = calls('web_search', { queries: ['a'] });
  const delegates = calls('subagent', { description: 'Look', prompt: 'Search.', run_in_background: false });
  const engine = `export default { inject: ['webSearch'], apply: ({ webSearch }) =>
    webSearch.register({ host: () => 'search.test', costUsd: 1, search: async () => [${JSON.stringify(hit('a'))}] }) };`;
  const config = {
    allow: ['web_search'],
    providers: {
      deepseek: { models: { 'deepseek-flash': { price: { input: 0, output: 0, cacheRead: 0 } } } },
    },
    plugins: [{ id: 'engine', name: './engine.mjs' }],
  };
  const place = makePlace({
    homeFiles: { '.dsh/config.yml': JSON.stringify(config), '.dsh/engine.mjs': engine },
  });
  return [[searches, delegates, searches, { text: 'Found.' }, { text: 'Both found it.' }], { place }];
}

test("the terminal counts searches, a subagent's too", async () => {
  const dsh = await startTerminal(...paidSearches());
  await dsh.turn('Search.');
  await dsh.status('$2.00');
  await dsh.send('/status');
  await dsh.sees(/Spent .* \$2\.00/);
});

test('an editor hears what each search cost', async () => {
  const editor = await openEditor(...paidSearches());
  await (await editor.session()).prompt('Search.');
  expect([...new Set(editor.updates('usage_update').map(({ cost }) => cost.amount))]).toEqual([0, 1, 2]);
});
