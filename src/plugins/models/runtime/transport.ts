// Streams server-sent events over node:http, which starts several times faster than fetch.
import { request, type ClientRequest, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { createParser } from 'eventsource-parser';
import { ModelError, type Endpoint, type ModelCall } from '../../../contracts/llm.ts';
import { keyHeaders } from '../../../shared/wire/reader.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { tryParseJson } from '../../../util/json.ts';
import { Connections } from './connections.ts';
import { networkFailure, providerFailure, proxyFailure } from './failures.ts';
import { paced } from './pace.ts';
import { urlUnder, type Server } from './server.ts';

export interface Patience {
  connectMs: number;
  /** Without a single byte. A keep-alive comment counts as one. */
  silenceMs: number;
  /** Without an event. */
  stallMs: number;
}

interface Outgoing {
  url: URL;
  headers: object;
  /** Without one, the request is a GET. */
  body?: readonly Buffer[];
  signal: AbortSignal;
}

const LIST_LENGTH = 16_000_000;
const LIST_MS = 15_000;
const ERROR_BODY_LENGTH = 65_536;
const EVENT_LENGTH = 32_000_000;

async function readSome(response: IncomingMessage, limit: number): Promise<string> {
  let text = '';
  for await (const piece of response) if ((text += piece as string).length > limit) break;
  return text;
}

export class Transport {
  readonly connections = new Connections();
  readonly #patience: Patience;
  readonly #userAgent: string;
  readonly #answered = new Set<string>();

  constructor(patience: Patience, userAgent: string) {
    this.#patience = patience;
    this.#userAgent = userAgent;
  }

  endpoint(server: Server): Endpoint {
    return {
      label: server.label,
      apiKey: server.key?.value,
      events: (path, headers, call) => this.#events(server, path, headers, call),
      failure: (payload) => providerFailure(server, payload),
    };
  }

  /** Fetches JSON, with the key as the provider's wire sends it. With `data`, that is posted. */
  async get(server: Server, url: URL, signal: AbortSignal, data?: object): Promise<unknown> {
    const body = data && [Buffer.from(JSON.stringify(data))];
    const form = body && { 'content-type': 'application/json', 'content-length': body[0]?.length };
    const { wire, adapterDefaults } = server.provider;
    const headers = { ...keyHeaders(wire, server.key?.value, adapterDefaults), ...form };
    // Read again below, since Node 20 may collect a timeout that only `any` refers to.
    const deadline = AbortSignal.timeout(LIST_MS);
    const limited = AbortSignal.any([signal, deadline]);
    try {
      const response = await this.#send(server, { url, headers, body, signal: limited });
      return tryParseJson(await readSome(addAbortSignal(limited, response), LIST_LENGTH));
    } catch (error) {
      if (signal.aborted || error instanceof ModelError) throw error;
      if (deadline.aborted) throw new ModelError('TIMEOUT', `${server.label} did not answer in time.`);
      throw networkFailure(server, error, false);
    }
  }

  /** Gives a response with status 200, as text. */
  async #send(server: Server, outgoing: Outgoing): Promise<IncomingMessage> {
    const { url, body, signal } = outgoing;
    const agent = await this.connections.agentFor(server);
    signal.throwIfAborted();
    const headers = { 'user-agent': this.#userAgent, ...outgoing.headers, ...server.provider.headers };
    const sent = request(url, { method: body ? 'POST' : 'GET', headers, agent });
    const tunnel = { status: 200 };
    sent.on('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => (tunnel.status = statusCode));
    let response: IncomingMessage;
    try {
      response = (await responseTo(sent, outgoing, this.#patience.connectMs)).setEncoding('utf8');
    } catch (error) {
      if (tunnel.status !== 200) throw proxyFailure(server, tunnel.status);
      // The server closed a connection that was kept alive, which is no failure of this request.
      const wasKept = sent.reusedSocket || (sent.socket && this.connections.spares.delete(sent.socket));
      if (wasKept && ['ECONNRESET', 'EPIPE'].includes(codeOf(error) ?? ''))
        return this.#send(server, outgoing);
      throw error;
    }
    const { statusCode = 0 } = response;
    if (tunnel.status !== 200 || statusCode === 407) {
      response.destroy();
      throw proxyFailure(server, statusCode);
    }
    this.#answered.add(url.origin);
    if (statusCode === 200) return response;
    const text = await readSome(addAbortSignal(signal, response), ERROR_BODY_LENGTH);
    throw providerFailure(server, tryParseJson(text) ?? text, statusCode, response.headers);
  }

  async *#events(server: Server, path: string, own: object, call: ModelCall): AsyncGenerator<string> {
    const url = urlUnder(server.baseUrl, path);
    const { body } = call;
    const headers = {
      'content-type': 'application/json',
      'content-length': body.reduce((sum, part) => sum + part.length, 0),
      accept: 'text/event-stream',
      ...own,
    };
    const stop = new AbortController();
    let response: IncomingMessage | undefined;
    const breakOff = (error: Error) => {
      stop.abort(error);
      response?.destroy(error);
    };
    const deadline = (ms: number) =>
      setTimeout(
        () => breakOff(new ModelError('TIMEOUT', `${server.label} sent nothing for ${ms / 1000} seconds.`)),
        ms,
      );
    const [silence, stall] = [deadline(this.#patience.silenceMs), deadline(this.#patience.stallMs)];
    const onAbort = () => breakOff(call.signal.reason as Error);
    call.signal.addEventListener('abort', onAbort);
    try {
      call.signal.throwIfAborted();
      response = await this.#send(server, { url, headers, body, signal: stop.signal });
      const events: string[] = [];
      const parser = createParser({ onEvent: ({ data }) => events.push(data) });
      let beforeAnyEvent: string | undefined = '';
      let unfinished = 0;
      for await (const text of paced(response)) {
        silence.refresh();
        // The parser knows a byte order mark only as bytes, and would drop the first event with it.
        parser.feed(beforeAnyEvent === '' ? text.replace(/^\ufeff/, '') : text);
        unfinished = events.length > 0 ? 0 : unfinished + text.length;
        if (unfinished > EVENT_LENGTH)
          throw new ModelError(
            'INVALID_REQUEST',
            `${server.label} sent an event of over 32 million characters.`,
          );
        if (events.length > 0) {
          beforeAnyEvent = undefined;
          stall.refresh();
          yield* events.splice(0);
        } else if (beforeAnyEvent !== undefined && beforeAnyEvent.length < ERROR_BODY_LENGTH)
          beforeAnyEvent += text;
      }
      parser.feed('\n\n'); // Some servers leave out the empty line after their last event.
      yield* events;
      if (events.length === 0 && beforeAnyEvent !== undefined)
        rejectNonStream(server, response, beforeAnyEvent);
    } catch (error) {
      stop.signal.throwIfAborted();
      if (call.signal.aborted || error instanceof ModelError) throw error;
      throw networkFailure(server, error, this.#answered.has(url.origin));
    } finally {
      clearTimeout(silence);
      clearTimeout(stall);
      call.signal.removeEventListener('abort', onAbort);
      if (response) await release(response);
    }
  }
}

/** The event that completes a connection. A load balancer may accept one, and never finish the handshake. */
function awaitedStep(socket: Socket | TLSSocket): string | undefined {
  if ('encrypted' in socket) return socket.getPeerFinished() ? undefined : 'secureConnect';
  return socket.connecting ? 'connect' : undefined;
}

/** Most parts of a long history lie side by side in memory, and each write costs more than its bytes. */
function joinAdjacent(parts: readonly Buffer[]): Buffer[] {
  const runs: { buffer: ArrayBufferLike; start: number; end: number }[] = [];
  for (const { buffer, byteOffset: start, length } of parts) {
    const last = runs.at(-1);
    if (last?.buffer === buffer && last.end === start) last.end += length;
    else runs.push({ buffer, start, end: start + length });
  }
  return runs.map(({ buffer, start, end }) => Buffer.from(buffer, start, end - start));
}

function responseTo(sent: ClientRequest, { body = [], signal }: Outgoing, connectMs: number) {
  return new Promise<IncomingMessage>((resolve, reject) => {
    const settle = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
    };
    // A request that still waits for a proxy's tunnel would not report being destroyed.
    const fail = (error: Error) => {
      settle();
      reject(error);
      sent.destroy();
    };
    const onAbort = () => fail(signal.reason as Error);
    const late = () => fail(new DshError('NO_CONNECTION', `no connection in ${connectMs / 1000} seconds`));
    const timer = setTimeout(late, connectMs);
    signal.addEventListener('abort', onAbort);
    sent.on('socket', (socket) => {
      const step = awaitedStep(socket);
      if (step) socket.once(step, () => clearTimeout(timer));
      else clearTimeout(timer);
    });
    sent.on('response', settle).on('response', resolve).on('error', fail).cork();
    for (const part of joinAdjacent(body)) sent.write(part);
    sent.end();
  });
}

/** Status 200 with no events: an error in disguise, or a server that is not a model's. */
function rejectNonStream(server: Server, response: IncomingMessage, text: string): void {
  const type = response.headers['content-type'] ?? 'no content type';
  const body = tryParseJson(text);
  if (typeof body === 'object' && body !== null && 'error' in body) throw providerFailure(server, body);
  if (type.includes('event-stream')) return;
  const message = `${server.baseUrl.origin} answered with ${type} instead of a model's stream. Check ${server.baseUrlSource}.`;
  throw new ModelError('INVALID_REQUEST', message);
}

/**
 * Reads a response to its end, so that the connection serves the next step, which may follow within the same tick.
 * One that goes on is not waited for, and soon closed.
 */
async function release(response: IncomingMessage): Promise<void> {
  if (response.destroyed) return;
  const closed = new Promise((resolve) => response.on('close', resolve).resume());
  if (response.complete) {
    await closed;
    return;
  }
  const timer = setTimeout(() => response.destroy(), 1000).unref();
  void closed.then(() => clearTimeout(timer));
}
