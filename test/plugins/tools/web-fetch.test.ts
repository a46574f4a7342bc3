// Every name leads to the test's own server, so even a broken guard could reach nothing else.
import dns from 'node:dns';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { toMarkdown } from '../../../src/plugins/tools/web-fetch/markdown.ts';
import { boot, calls, callsAll, says } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { makePlace } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';

const LOOPBACK = [{ address: '127.0.0.1', family: 4 }];

beforeEach(() => {
  const system = vi.spyOn(dns, 'lookup').mockImplementation((name, options, done = options) => {
    if (name === '127.0.0.1') process.nextTick(done, null, options.all ? LOOPBACK : name, 4);
    else throw new Error(`${name} was looked up for real`);
  });
  return () => system.mockRestore();
});

const page =
  (body, type = 'text/plain', headers = {}, status = 200) =>
  (response) =>
    response.writeHead(status, { ...(type && { 'content-type': type }), ...headers }).end(body);
const redirect = (location) => page('', '', { location }, 302);

async function serve(routes) {
  const hits = [];
  const server = createServer((request, response) => {
    hits.push(request.headers.host.replace(/:\d+$/, '') + request.url);
    (routes[request.url] ?? page('No such page.', 'text/plain', {}, 404))(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { hits, port: server.address().port };
}

async function bootWeb({
  routes = { '/': page('canary') },
  allow = ['web_fetch(docs.test)'],
  deny,
  permission,
  timeoutMs,
  ...options
} = {}) {
  const { hits, port } = await serve(routes);
  const [model, lookups] = [[], []];
  const resolve = async (name) => (lookups.push(name), LOOPBACK);
  const app = await boot({
    ...options,
    model,
    settings: { allow: allow.map((rule) => rule.replace('PORT', port)), deny, permission },
    rows: [{ id: 'web-fetch', config: { resolve, timeoutMs } }],
  });
  const urlOf = (path = '/', host = 'docs.test') => `http://${host}:${port}${path}`;
  async function reply(first) {
    model.splice(app.requests.length, Infinity, first, says('Done.'));
    await app.prompt();
    return app.results().at(-1);
  }
  const fetch = (...where) => reply(calls('web_fetch', { url: urlOf(...where) }));
  return { ...app, hits, lookups, urlOf, reply, fetch };
}

/** What follows the status line, from the saved file if it was spilled. */
async function textOf(route) {
  const { text } = await (await bootWeb({ routes: { '/': route } })).fetch();
  const saved = /The full output is in (\S+);/.exec(text)?.[1];
  return (saved ? readFileSync(saved, 'utf8') : text).replace(/^Fetched .*\n\n/, '');
}

describe('content', () => {
  test('HTML becomes Markdown, with whole links and no scripts or embedded data', async () => {
    const html = `<script>${'hidden();'.repeat(9000)}</script><style>p{}</style><h1>Caf&eacute;</h1>
      <p><a href="../b">next</a> <img alt="logo" src="data:image/png;base64,AAAA"></p>
      <pre><code class="language-js">a &lt; b_c</code></pre><table><tr><th>k<tr><td>v</table>`;
    const app = await bootWeb({ routes: { '/a/b/c': page(html, 'Text/HTML') } });
    const { text, card } = await app.fetch('/a/b/c#part');
    expect(text).toBe(
      `Fetched ${app.urlOf('/a/b/c')} (HTTP 200)\n\n# Café\n\n[next](${app.urlOf('/a/b')}) ![logo](data:)\n\n` +
        '```js\na < b_c\n```\n\n| k |\n| --- |\n| v |',
    );
    expect(card).toMatchObject({ verb: 'Fetched', detail: 'HTTP 200' });
  });

  test('a status other than 2xx is a result', async () => {
    const { text, code, card } = await (await bootWeb()).fetch('/gone');
    expect([code, card.failed]).toEqual([undefined, true]);
    expect(text).toMatch(/\(HTTP 404\)\n\nNo such page\.$/);
  });

  const latin1 = (text) => Buffer.from(text, 'latin1');
  test.each([
    ['a charset in the header', page(latin1('\xd6\xd0\xce\xc4'), 'text/plain; charset="GBK"'), '中文'],
    ['a charset in the page', page(latin1('<meta charset=iso-8859-1><p>\x93\xe9'), 'text/html'), '“é'],
    ['a quoted meta tag', page('<meta charset=gbk>é'), '<meta charset=gbk>é'],
    ['a byte order mark', page(Buffer.from('\ufeffé', 'utf16le')), 'é'],
    ['an unknown charset', page('é', 'text/plain; charset=nonsense'), 'é'],
    ['JSON', page('{"a_b":"<i>"}', 'application/problem+json'), '{"a_b":"<i>"}'],
    ['text of no type', page('plain', ''), 'plain'],
    ['gzip', page(gzipSync('packed'), 'text/plain', { 'content-encoding': 'gzip' }), 'packed'],
    ['deflate', page(deflateSync('packed'), 'text/plain', { 'content-encoding': 'deflate' }), 'packed'],
    ['brotli', page(brotliCompressSync('packed'), 'text/plain', { 'content-encoding': 'br' }), 'packed'],
    ['an empty compressed body', page('', 'text/plain', { 'content-encoding': 'gzip' }), '(no content)'],
    [
      'a PDF',
      page('%PDF', 'application/pdf'),
      '[The content is application/pdf, not text, so it is not shown.]',
    ],
    ['bytes of no type', page('\0\x01', ''), '[The content is binary data, not text, so it is not shown.]'],
  ])('%s', async (_, route, expected) => {
    expect(await textOf(route)).toBe(expected);
  });

  test('text is cut after 100,000 characters, even if the body never ends', async () => {
    const text = await textOf((response) => {
      const more = () => response.write('x'.repeat(65_536));
      response.on('drain', more);
      more();
    });
    expect(text).toBe(`${'x'.repeat(100_000)}\n[Cut after 100000 characters.]`);
  });

  test('the limit of 5 MB counts what a body decompresses to', async () => {
    const bomb = gzipSync(`<p>start</p>${'<!-- filler -->'.repeat(400_000)}<p>end</p>`);
    const text = await textOf(page(bomb, 'text/html', { 'content-encoding': 'gzip' }));
    expect(text).toBe('start\n[Cut: only the first 5 MB were read.]');
  });

  test('conversion stops when it has enough, or when time is up', async () => {
    const convert = (html, limits) =>
      toMarkdown(html, new URL('https://docs.test'), {
        length: 1e5,
        ms: 120_000,
        signal: new AbortController().signal,
        ...limits,
      });
    // Converted whole, this page gives 250 million characters.
    const nested = await convert('<ul><li>'.repeat(250) + '<p>x</p>'.repeat(500_000));
    expect(nested.text.length).toBeLessThan(1e7);
    expect(await convert('<div>'.repeat(200_000) + 'deep')).toEqual({ text: 'deep', isLate: false });
    expect(await convert(`${'<b></b>'.repeat(700_000)}end`, { ms: 1 })).toEqual({ text: '', isLate: true });
  });

  test.each([
    [
      'a broken connection',
      (response) => response.write('part', () => response.destroy()),
      'WEB_FETCH_FAILED',
    ],
    ['damaged gzip', page('not gzip', 'text/plain', { 'content-encoding': 'gzip' }), 'WEB_FETCH_FAILED'],
    ['a change of protocol', page('', '', { connection: 'upgrade', upgrade: 'x' }, 101), 'WEB_FETCH_FAILED'],
    ['silence', () => {}, 'TOOL_TIMEOUT'],
    ['a stalled body', (response) => response.write('part'), 'TOOL_TIMEOUT'],
  ])('%s is an error', async (_, route, code) => {
    const app = await bootWeb({
      routes: { '/': route },
      timeoutMs: code === 'TOOL_TIMEOUT' ? 200 : undefined,
    });
    expect(await app.fetch()).toMatchObject({ code });
  });
});

describe('redirects', () => {
  test('five in the same origin are followed, each with one lookup, and a sixth is not', async () => {
    const hops = [1, 2, 3, 4, 5, 6].map((n) => [`/${n}`, redirect(`${n - 1}`)]);
    const app = await bootWeb({ routes: { '/0': page('here'), ...Object.fromEntries(hops) } });
    expect((await app.fetch('/5')).text).toBe(`Fetched ${app.urlOf('/0')} (HTTP 200)\n\nhere`);
    expect(app.lookups).toHaveLength(6);
    expect(await app.fetch('/6')).toMatchObject({ code: 'WEB_TOO_MANY_REDIRECTS' });
  });

  test('one to another origin is reported, and one with a password is refused', async () => {
    const routes = {};
    const app = await bootWeb({ routes });
    routes['/away'] = redirect(app.urlOf('/canary', '127.0.0.1'));
    routes['/login'] = redirect(app.urlOf('/canary', 'me:secret@docs.test'));
    const { text, code } = await app.fetch('/away');
    expect([text.split(' ').at(-1), code]).toEqual([app.urlOf('/canary', '127.0.0.1'), undefined]);
    expect(await app.fetch('/login')).toMatchObject({ code: 'WEB_INVALID_URL' });
    expect(app.hits).toEqual(['docs.test/away', 'docs.test/login']);
  });
});

describe('the address guard', () => {
  test.each([
    { allow: ['web_fetch'] },
    { allow: ['web_fetch(*)'] },
    { allow: ['web_fetch(*.test)'] },
    {
      allow: [
        'web_fetch',
        'network',
        'web_fetch(127.0.0.1)',
        'web_fetch(docs.test:1)',
        'web_fetch(docs.test/a)',
      ],
    },
    { allow: [], answers: ['once'] },
    { allow: [], answers: ['always'] },
    { allow: [], permission: 'danger-full-access' },
  ])('holds under %j', async (options) => {
    const app = await bootWeb(options);
    for (const { code, text } of [await app.fetch(), await app.fetch()]) {
      expect(code).toBe('WEB_PRIVATE_ADDRESS');
      expect(text).toContain("--allow 'web_fetch(docs.test)'");
    }
    expect(app.hits).toEqual([]);
  });

  test('a private address is refused without a question, however it is spelt', async () => {
    const app = await bootWeb({ allow: [], answers: [] });
    for (const host of ['127.0.0.1', '0x7f.1', '2130706433', '[::ffff:127.0.0.1]', 'localhost'])
      expect(await app.fetch('/', host)).toMatchObject({ code: 'WEB_PRIVATE_ADDRESS' });
    expect([app.hits, app.questions]).toEqual([[], []]);
  });

  test.each([
    ['DOCS.test', 'docs.TEST.'],
    ['docs.test:PORT', 'docs.test'],
    ['http://docs.test:PORT/', 'docs.test'],
    ['domain:docs.test', 'docs.test'],
    ['bücher.test', 'xn--bcher-kva.test'],
    ['127.0.0.1', '127.1'],
  ])('web_fetch(%s) lifts it for %s', async (pattern, host) => {
    const app = await bootWeb({ allow: [`web_fetch(${pattern})`] });
    expect((await app.fetch('/', host)).text).toContain('canary');
  });
});

// These calls end at the guard, and a lookup shows that one had consent.
describe('consent', () => {
  test('a host is asked about once in a session, a resumed one too', async () => {
    const app = await bootWeb({ allow: [], answers: ['once', 'deny', 'deny'] });
    await app.reply(callsAll(...['/1', '/2'].map((path) => ['web_fetch', { url: app.urlOf(path) }])));
    await app.fetch('/', 'other.test');
    await app.fetch('/', 'other.test');
    expect(app.lookups).toEqual(['docs.test', 'docs.test']);
    expect(app.questions).toHaveLength(3);
    expect(app.questions[0]).toMatchObject({
      title: 'Let the web_fetch tool reach docs.test?',
      body: { text: app.urlOf('/1') },
    });
    expect(app.questions[0].choices[0].label).toBe('allow docs.test for this session');
    await app.close();

    const resumed = await bootWeb({ allow: [], place: app.place, resume: app.agent.id });
    expect(await resumed.fetch()).toMatchObject({ code: 'WEB_PRIVATE_ADDRESS' });
    const fresh = await bootWeb({ allow: [], place: app.place });
    expect(await fresh.fetch()).toMatchObject({ code: 'DENIED' });
    expect(fresh.notices.at(-1).text).toContain("--allow 'web_fetch(docs.test)'");
  });

  test('"always" saves the host for later sessions', async () => {
    const app = await bootWeb({ allow: [], answers: ['always'] });
    await app.fetch('/', 'Docs.Test.');
    expect(await app.ctx.get('rules').remembered()).toEqual(['web_fetch(docs.test)']);
    const later = await bootWeb({ allow: [], place: app.place });
    await later.fetch();
    expect(later.lookups).toEqual(['docs.test']);
  });

  test.each([
    ['network', 'docs.test'],
    ['web_fetch', 'docs.test'],
    ['web_fetch(docs.test)', 'DOCS.test.'],
    ['web_fetch(*.test)', 'docs.test'],
    ['web_fetch(https://docs.test/private)', 'docs.test'],
    ['web_fetch(127.0.0.1)', '0x7f000001'],
  ])('the deny rule %s blocks %s under every preset', async (rule, host) => {
    const allow = ['web_fetch(docs.test)', 'web_fetch(127.0.0.1)'];
    for (const permission of ['workspace-write', 'danger-full-access']) {
      const app = await bootWeb({ allow, deny: [rule], permission });
      expect(await app.fetch('/', host)).toMatchObject({ code: 'DENIED' });
      expect([app.hits, app.lookups]).toEqual([[], []]);
    }
  });

  test('deny rules about something else leave it alone, and plan mode may read the web', async () => {
    const deny = ['unsandboxed', 'network(curl *)', 'web_fetch(other.test)', 'web_fetch([::1])'];
    expect((await (await bootWeb({ deny, permission: 'plan' })).fetch()).text).toContain('canary');
  });
});

test('the built command fetches and converts a page', async () => {
  const { port } = await serve({
    '/': page(Buffer.from('<h1>\xd6\xd0</h1>', 'latin1'), 'text/html; charset=gbk'),
  });
  const model = await serveModel([calls('web_fetch', { url: `http://127.0.0.1:${port}/` }), says('Read.')]);
  await runDsh(makePlace(), ['-p', 'Go.', '--allow', 'web_fetch(127.0.0.1)'], { env: model.env });
  expect(model.requests[1].messages.at(-1).content).toMatch(/\(HTTP 200\)\n\n# 中$/);
});
