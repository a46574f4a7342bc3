// The proxy here leads every name to one of the test's own servers.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../../src/contracts/message.ts';
import { followRedirects } from '../../../src/plugins/tools/web-fetch/request.ts';
import { proxiedFetch } from '../../../src/util/fetch.ts';
import { proxyFor } from '../../../src/util/proxy.ts';
import { boot, calls, says } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { logsOf, makePlace } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { testWith } from '../../support/needs.ts';

const portOf = (url) => Number(new URL(url).port);
const splice = (a, b) =>
  a
    .on('error', () => {})
    .pipe(b.on('error', () => {}))
    .pipe(a);

async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}

/** `answer` is the status of a tunnel, or `silence`. */
async function serveProxy(port, answer = 200) {
  const seen = [];
  const note = ({ method, url, headers }) =>
    seen.push({ line: `${method} ${url}`, login: atob(headers['proxy-authorization']?.slice(6) ?? '') });
  const server = createServer((incoming, response) => {
    note(incoming);
    const { method, headers, url } = incoming;
    const onward = request({ host: '127.0.0.1', port, method, headers, path: new URL(url).pathname });
    incoming
      .pipe(onward)
      .on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
  }).on('connect', (incoming, socket) => {
    note(incoming);
    socket.on('error', () => {});
    if (answer === 'silence') return;
    socket.write(`HTTP/1.1 ${answer} Proxy\r\n\r\n`);
    if (answer === 200) splice(socket, connect(port, '127.0.0.1'));
    else socket.end('<html><title>Blocked</title></html>');
  });
  return { seen, host: `127.0.0.1:${(await listen(server)).port}` };
}

/** TLS for `model.test` and `127.0.0.1` in front of a server, with a certificate that nobody trusts. */
async function serveTls({ root }, url) {
  const [key, cert] = [join(root, 'key.pem'), join(root, 'cert.pem')];
  const flags = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=model.test -addext';
  const names = 'subjectAltName=DNS:model.test,IP:127.0.0.1';
  execFileSync('openssl', [...flags.split(' '), names, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const options = { key: readFileSync(key), cert: readFileSync(cert) };
  const server = createTlsServer(options, (socket) => splice(socket, connect(portOf(url), '127.0.0.1')));
  return { cert, ...(await listen(server)) };
}

// The call ends at once, so the second request follows the first reply within the same tick.
const twoSteps = () => [calls('read', { file_path: 'absent' }), says('Done.')];

describe('which proxy', () => {
  const PROXY = 'http://127.0.0.1:1';
  test.each([
    ['https://a.test', '', true],
    ['https://a.test', '*', false],
    ['https://api.A.test', 'b.test, a.test', false],
    ['https://a.test', '.a.test', false],
    ['https://x.a.test', '*.a.test', false],
    ['https://nota.test', 'a.test', true],
    ['https://a.test', 'a.test:443', false],
    ['https://a.test:8443', 'a.test:443', true],
    ['https://192.0.2.7', '192.0.2.0/24', false],
    ['https://192.0.2.7', '198.51.100.0/24,::/200', true],
    ['https://[2001:db8::1]', '2001:db8::/32', false],
    ['https://localhost', '', false],
    ['https://127.0.0.2', '', false],
    ['https://[::1]', '', false],
    ['http://a.test', '', false],
  ])('%s with NO_PROXY=%s', (url, NO_PROXY, isProxied) => {
    expect(proxyFor(new URL(url), { HTTPS_PROXY: PROXY, NO_PROXY }) !== undefined).toBe(isProxied);
  });

  test('the lower-case name wins, the scheme may be left out, and an error hides the password', () => {
    const url = new URL('https://a.test');
    expect(proxyFor(url, { HTTPS_PROXY: PROXY, https_proxy: 'localhost:2' }).url.href).toBe(
      'http://localhost:2/',
    );
    expect(() => proxyFor(url, { HTTPS_PROXY: 'socks5://me:hunter2@localhost' })).toThrow(
      /^HTTPS_PROXY (?!.*hunter2)/,
    );
  });
});

describe('model requests', () => {
  testWith('openssl')('go through one tunnel, with its credentials and an extra certificate', async () => {
    const [place, model] = [makePlace(), await serveModel(twoSteps())];
    const tls = await serveTls(place, model.url);
    const proxy = await serveProxy(tls.port);
    const env = {
      ...model.env,
      DEEPSEEK_BASE_URL: 'https://model.test',
      HTTPS_PROXY: `http://me:p%40ss@${proxy.host}`,
    };
    const untrusted = await runDsh(place, ['-p', 'Go'], { env });
    expect(untrusted.stderr).toMatch(/certificate of model.test is not trusted.*NODE_EXTRA_CA_CERTS/);
    const trusted = await runDsh(place, ['-p', 'Go'], { env: { ...env, NODE_EXTRA_CA_CERTS: tls.cert } });
    expect(trusted.stdout).toBe('Done.\n');
    expect(proxy.seen).toEqual(Array(2).fill({ line: 'CONNECT model.test:443', login: 'me:p@ss' }));
  });

  testWith('openssl')('use the connection that was opened at the start, for every step', async () => {
    const [place, model] = [makePlace(), await serveModel(twoSteps())];
    const tls = await serveTls(place, model.url);
    const env = { ...model.env, DEEPSEEK_BASE_URL: `https://127.0.0.1:${tls.port}` };
    const { stdout } = await runDsh(place, ['-p', 'Go'], { env: { ...env, NODE_EXTRA_CA_CERTS: tls.cert } });
    expect([stdout, tls.sockets.length]).toEqual(['Done.\n', 1]);

    // It is open before there is anything to send, and its failure is left for the request to report.
    const app = await boot({ env, settings: { model: 'deepseek' } });
    await expect.poll(() => tls.sockets).toHaveLength(2);
    await app.prompt();
    expect(app.events('turn/end')[0].reason.failure.message).toContain('NODE_EXTRA_CA_CERTS');
  });

  test('reach a plain HTTP server through HTTP_PROXY', async () => {
    const model = await serveModel(twoSteps());
    const proxy = await serveProxy(portOf(model.url));
    const env = { ...model.env, DEEPSEEK_BASE_URL: 'http://model.test', HTTP_PROXY: proxy.host };
    expect((await runDsh(makePlace(), ['-p', 'Go'], { env })).stdout).toBe('Done.\n');
    expect(proxy.seen.map(({ line }) => line)).toEqual(
      Array(2).fill('POST http://model.test/chat/completions'),
    );
  });

  test("carry a gateway's headers, which no dump, log or tool result shows", async () => {
    const secret = 'team-7f3a9c2e51';
    const model = await serveModel([calls('read', { file_path: 'note' }), says('Done.')]);
    const providers = { gateway: { baseUrl: model.url, headers: { 'X-Team': secret }, models: { m: {} } } };
    const homeFiles = { '.dsh/config.json': JSON.stringify({ model: 'gateway', providers }) };
    const place = makePlace({ files: { note: secret }, homeFiles });
    await runDsh(place, ['-p', 'Go']);
    expect(model.requests.map(({ headers }) => headers['x-team'])).toEqual([secret, secret]);
    const { stdout } = await runDsh(place, ['--dump-config']);
    expect(stdout).toContain('X-Team: <hidden>');
    expect(stdout + readFileSync(logsOf(place)[0], 'utf8')).not.toContain(secret);
  });
});

describe('a failure names its cause and the next step, is not retried, and keeps the message', () => {
  async function failure(env, rows) {
    const app = await boot({
      env: { DEEPSEEK_API_KEY: 'sk-1', ...env },
      settings: { model: 'deepseek' },
      rows,
    });
    await app.prompt('My task');
    expect(app.events('llm/retry')).toEqual([]);
    expect(app.agent.session.deriveMessages().map(textOf)).toContain('My task');
    return app.events('turn/end')[0].reason.failure.message;
  }
  const error = (status, message) => ({ status, body: { error: { message } } });

  test.each([
    [error(400, 'Please pass a valid API key'), /rejected the key from DEEPSEEK_API_KEY.*dsh login/],
    [error(400, 'Your credit balance is too low'), /no balance left.*Top it up/],
    [error(400, 'Model Not Exist'), /does not have this model.*"dsh models deepseek"/],
    [error(404, "model 'x' not found"), /does not have this model/],
    [error(404, 'model: claude-x'), /does not have this model/],
    [
      { status: 403, body: '<!DOCTYPE html><title>Blocked by policy</title>' },
      /^A web page.*Blocked by policy.*HTTPS_PROXY/,
    ],
  ])('%j', async (reply, message) => {
    expect(await failure((await serveModel([reply])).env)).toMatch(message);
  });

  test.each([
    [407, /wants a valid user name and password.*HTTPS_PROXY/],
    [403, /The proxy 127.0.0.1:\d+ did not connect to model.test \(403\)/],
    ['silence', /through the proxy .*no connection in 0.2 seconds/],
  ])('a proxy that answers with %s', async (answer, message) => {
    const { host } = await serveProxy(1, answer);
    const rows = answer === 'silence' ? [{ id: 'llm', config: { model: 'deepseek', connectMs: 200 } }] : [];
    expect(await failure({ DEEPSEEK_BASE_URL: 'https://model.test', HTTPS_PROXY: host }, rows)).toMatch(
      message,
    );
  });

  test.each(['directly', 'through a proxy'])('a server that never shakes hands, reached %s', async (way) => {
    const { port } = await listen(createTcpServer());
    const env =
      way === 'directly'
        ? { DEEPSEEK_BASE_URL: `https://127.0.0.1:${port}` }
        : { DEEPSEEK_BASE_URL: 'https://model.test', HTTPS_PROXY: (await serveProxy(port)).host };
    const rows = [{ id: 'llm', config: { model: 'deepseek', connectMs: 200 } }];
    expect(await failure(env, rows)).toMatch(/no connection in 0.2 seconds/);
  });

  test('a proxy that is away', async () => {
    expect(await failure({ DEEPSEEK_BASE_URL: 'https://model.test', HTTPS_PROXY: '127.0.0.1:1' })).toMatch(
      /through the proxy 127.0.0.1:1 .*ECONNREFUSED.*HTTPS_PROXY/,
    );
  });
});

describe('the web', () => {
  async function serveCanary() {
    const { port } = await listen(
      createServer(({ headers }, response) => response.end(`canary at ${headers.host}`)),
    );
    const proxy = await serveProxy(port);
    return { ...proxy, env: { HTTP_PROXY: proxy.host } };
  }

  async function fetchWith(allow) {
    const { env, seen } = await serveCanary();
    const app = await boot({
      env,
      settings: { allow },
      model: [calls('web_fetch', { url: 'http://docs.test/' })],
      rows: [{ id: 'web-fetch', config: { resolve: async () => [{ address: '127.0.0.1', family: 4 }] } }],
    });
    await app.prompt();
    return { ...app.results()[0], seen };
  }

  test('a proxy does not open a way to private addresses', async () => {
    expect(await fetchWith(['web_fetch'])).toMatchObject({ code: 'WEB_PRIVATE_ADDRESS', seen: [] });
  });

  test('a proxy looks up only a host that the user has allowed by name', async () => {
    expect(await fetchWith(['web_fetch(docs.test)'])).toMatchObject({
      text: expect.stringContaining('canary at docs.test'),
      seen: [{ line: 'GET http://docs.test/' }],
    });
  });

  test('for any other host, a proxy is given the address that was checked', async () => {
    const { env, seen } = await serveCanary();
    const addressesOf = async () => [{ address: '127.0.0.1', family: 4 }];
    const route = {
      env,
      addressesOf,
      userAgent: 'dsh',
      mayBePrivate: false,
      signal: new AbortController().signal,
    };
    const { response } = await followRedirects(new URL('http://docs.test:1/'), route);
    expect(String(await response.toArray())).toBe('canary at docs.test:1');
    expect(seen).toMatchObject([{ line: 'CONNECT 127.0.0.1:1' }]);
  });

  test('the built command searches a plain HTTP engine through the proxy', async () => {
    const { env, seen } = await serveCanary();
    const model = await serveModel([calls('web_search', { queries: ['a'] }), says('Done.')]);
    await runDsh(makePlace(), ['-p', 'Go', '--allow', 'web_search'], {
      env: { ...model.env, ...env, SEARXNG_URL: 'http://search.test' },
    });
    expect(seen).toMatchObject([{ line: 'GET http://search.test/search?q=a&format=json' }]);
  });

  test('the shared fetch takes the proxy', async () => {
    const { env, seen } = await serveCanary();
    const response = await proxiedFetch(env)('http://search.test/q', { method: 'POST', body: '{}' });
    expect([await response.text(), seen[0].line]).toEqual([
      'canary at search.test',
      'POST http://search.test/q',
    ]);
  });
});
