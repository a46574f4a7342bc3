// Streams server-sent events over node:http, which starts several times faster than fetch.
import { request, type IncomingMessage } from 'node:http';
import { addAbortSignal } from 'node:stream';
import { createParser } from 'eventsource-parser';
import memoizeOne from 'memoize-one';
import { ModelError, type Endpoint, type ModelCall } from '../../../contracts/llm.ts';
import { keyHeaders } from '../../../shared/wire/reader.ts';
import { codeOf } from '../../../util/errors.ts';
import { tryParseJson } from '../../../util/json.ts';
import { Connections } from './connections.ts';
import { release, responseTo, type Outgoing } from './exchange.ts';
import { networkFailure, providerFailure, proxyFailure } from './failures.ts';
import { paced } from './pace.ts';
import { urlUnder, type Server } from './server.ts';

interface Patience {
  connectMs: number;
  /** Without a single byte. A keep-alive comment counts as one. */
  silenceMs: number;
  /** Without an event. */
  stallMs: number;
}

const LIST_LENGTH = 16_000_000;
const LIST_MS = 15_000;
const ERROR_BODY_LENGTH = 65_536;
const EVENT_LENGTH = 32_000_000;

/** Every step asks the same address, and nothing here changes it. */
const streamUrl = memoizeOne(urlUnder);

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
    const url = streamUrl(server.baseUrl, path);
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
      if (response && !response.destroyed) await release(response);
    }
  }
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
