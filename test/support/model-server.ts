// A model server on loopback that speaks all three wires, and refuses what their vendors would.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { checkChat, checkMessages, checkResponses, Refusal } from './wire-rules.ts';
import { chatStream, messagesStream, responsesStream } from './wire-streams.ts';

export { delta, event, named } from './wire-streams.ts';

export const WIRES = {
  chat: { path: /\/chat\/completions$/, check: checkChat, stream: chatStream },
  responses: { path: /\/responses$/, check: checkResponses, stream: responsesStream },
  messages: { path: /(?<!\/v1)\/v1\/messages$/, check: checkMessages, stream: messagesStream },
};
const KEY = 'sk-test-not-a-real-key';

function flawIn(wire, body, headers) {
  try {
    wire.check(body, headers);
  } catch (error) {
    return error instanceof Refusal ? error.message : `a malformed request: ${error.message}`;
  }
}

async function send(response, reply, chunks) {
  if (reply.status) {
    response.writeHead(reply.status, reply.headers);
    return response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const chunk of reply.raw ?? chunks) {
    await reply.before?.(chunk);
    if (response.destroyed) return;
    await new Promise((resolve) => response.write(chunk, resolve));
    if (reply.delayMs) await sleep(reply.delayMs);
  }
  if (reply.drop) response.destroy();
  else response.end();
}

/**
 * Answers each valid request with the next of `replies`, which may be a function of the body:
 * `{ text, reasoning, calls, finish, inputTokens, chunkChars, delayMs }`, `{ status, headers, body }` for an HTTP error, or
 * `{ raw, drop }` for a list of writes, after which `drop` breaks the connection. The path picks the wire, and `finish`
 * has the chat wire's names on all of them. An invalid request gets a 400, and its `flaw` is kept with it.
 * A reply's `before(chunk)` is awaited before each write.
 *
 * `env` points DeepSeek here. `providers` is config for one provider per wire, as in `--model messages/any`.
 * `pages` answers a GET by its path: JSON, `{ status, body }`, or a function of the headers that gives either.
 */
export async function serveModel(replies, pages = { '/models': { data: [] } }) {
  const requests = [];
  let answered = 0;
  const server = createServer(async (incoming, response) => {
    if (incoming.method === 'GET') {
      const page = pages[incoming.url] ??
        pages[incoming.url.split('?')[0]] ?? { status: 404, body: 'Not found' };
      const answer = typeof page === 'function' ? await page(incoming.headers) : page;
      return response.writeHead(answer.status ?? 200).end(JSON.stringify(answer.body ?? answer));
    }
    const { url: path, headers } = incoming;
    const wire = Object.values(WIRES).find((each) => each.path.test(path.split('?')[0]));
    if (!wire) return send(response, { status: 404, body: { error: { message: 'No such path' } } });
    const bytes = Buffer.concat(await incoming.toArray());
    const body = JSON.parse(bytes.toString());
    const flaw = flawIn(wire, body, headers);
    const serial = requests.push({ ...body, bytes, headers, path, flaw });
    const refusal = { type: 'error', error: { type: 'invalid_request_error', message: flaw } };
    const next = flaw ? { status: 400, body: refusal } : replies[answered++];
    const reply = (typeof next === 'function' ? await next(body) : next) ?? { text: 'The script has ended.' };
    await send(response, reply, wire.stream(reply, serial, body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  const providers = Object.fromEntries(
    Object.keys(WIRES).map((wire) => [wire, { wire, baseUrl: url, apiKey: KEY }]),
  );
  return { url, requests, providers, env: { DEEPSEEK_BASE_URL: url, DEEPSEEK_API_KEY: KEY } };
}
