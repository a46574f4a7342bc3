// Streams server-sent events over node:http, which starts several times faster than fetch.
import { Agent, request, type ClientRequest, type IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { ModelError, type Endpoint, type ModelCall } from '../../../contracts/llm.ts';
import { codeOf } from '../../../util/errors.ts';
import { tryParseJson } from '../../../util/json.ts';
import { networkFailure, providerFailure, type Server } from './failures.ts';

export interface Patience {
  /** Without a single byte. A keep-alive comment counts as one. */
  silenceMs: number;
  /** Without an event. */
  stallMs: number;
}

const ERROR_BODY_LENGTH = 65_536;

async function readSome(response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const piece of response) if ((text += piece as string).length > ERROR_BODY_LENGTH) break;
  return text;
}

export class Transport {
  readonly #patience: Patience;
  readonly #userAgent: string;
  readonly #agents = new Map<string, Agent>();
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

  close(): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }

  async #agentFor(protocol: string): Promise<Agent> {
    const Kind = protocol === 'https:' ? (await import('node:https')).Agent : Agent;
    const agent = this.#agents.get(protocol) ?? new Kind({ keepAlive: true, noDelay: true });
    this.#agents.set(protocol, agent);
    return agent;
  }

  async #post(
    url: URL,
    extraHeaders: object,
    call: ModelCall,
    onRequest: (sent: ClientRequest) => void,
  ): Promise<IncomingMessage> {
    const headers = {
      'content-type': 'application/json',
      'content-length': call.body.reduce((sum, part) => sum + part.length, 0),
      accept: 'text/event-stream',
      'user-agent': this.#userAgent,
      ...extraHeaders,
    };
    const agent = await this.#agentFor(url.protocol);
    call.signal.throwIfAborted();
    const sent = request(url, { method: 'POST', headers, agent });
    onRequest(sent);
    try {
      return await new Promise((resolve, reject) => {
        sent.on('response', resolve).on('error', reject).cork();
        for (const part of call.body) sent.write(part);
        sent.end();
      });
    } catch (error) {
      // The server closed a connection that was kept alive, which is no failure of this request.
      const wasStale = sent.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(codeOf(error) ?? '');
      if (wasStale) return this.#post(url, extraHeaders, call, onRequest);
      throw error;
    }
  }

  async *#events(server: Server, path: string, headers: object, call: ModelCall): AsyncGenerator<string> {
    const url = new URL(server.baseUrl);
    url.pathname = url.pathname.replace(/\/+$/, '') + path;
    let sent: ClientRequest | undefined;
    let response: IncomingMessage | undefined;
    const breakOff = (error: Error) => (response ?? sent)?.destroy(error);
    const deadline = (ms: number) =>
      setTimeout(
        () => breakOff(new ModelError('TIMEOUT', `${server.label} sent nothing for ${ms / 1000} seconds.`)),
        ms,
      );
    const [silence, stall] = [deadline(this.#patience.silenceMs), deadline(this.#patience.stallMs)];
    const onAbort = () => breakOff(call.signal.reason as Error);
    call.signal.addEventListener('abort', onAbort);
    try {
      response = (await this.#post(url, headers, call, (started) => (sent = started))).setEncoding('utf8');
      this.#answered.add(url.origin);
      if (response.statusCode !== 200) {
        const text = await readSome(response);
        throw providerFailure(server, tryParseJson(text) ?? text, response.statusCode, response.headers);
      }
      const events: string[] = [];
      const parser = createParser({ onEvent: ({ data }) => events.push(data) });
      let beforeAnyEvent: string | undefined = '';
      for await (const text of response.iterator({ destroyOnReturn: false }) as AsyncIterable<string>) {
        silence.refresh();
        parser.feed(text);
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
      if (call.signal.aborted || error instanceof ModelError) throw error;
      throw networkFailure(server, error, this.#answered.has(url.origin));
    } finally {
      clearTimeout(silence);
      clearTimeout(stall);
      call.signal.removeEventListener('abort', onAbort);
      if (response) release(response);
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

/** Reads a response to its end, so that the connection serves the next step. One that goes on is closed. */
function release(response: IncomingMessage): void {
  if (response.destroyed) return;
  const timer = setTimeout(() => response.destroy(), 1000).unref();
  response.on('error', () => undefined).on('close', () => clearTimeout(timer));
  response.resume();
}
