// One connection to a server, on the official SDK, which loads with this file.
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  Client,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Context } from '../../../kernel/index.ts';
import { abortable } from '../../../util/abort.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { proxiedFetch } from '../../../util/fetch.ts';
import { firstLine } from '../../../util/text.ts';
import { readCatalog } from './catalog.ts';
import type { RemoteConfig, ServerConfig } from './config.ts';
import { elicit } from './elicit.ts';
import type { LinkListener } from './link.ts';
import { storedAuth } from './oauth.ts';
import { programTransport, type ProgramTransport } from './program.ts';

const FAREWELL_MS = 500;
const REASON_LENGTH = 300;

type Listener = LinkListener & { requests: ReadonlySet<AbortSignal> };

function remoteTransport(ctx: Context, name: string, config: RemoteConfig): Transport {
  const { url, headers, type } = config;
  const hasOwnKey = Object.keys(headers).some((header) => header.toLowerCase() === 'authorization');
  const options = {
    requestInit: { headers },
    fetch: proxiedFetch(ctx.host.inheritedEnv),
    authProvider: hasOwnKey ? undefined : storedAuth(ctx, name, config),
  };
  if (type !== 'sse') return new StreamableHTTPClientTransport(url, options);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Servers of the older kind are still in use.
  return new SSEClientTransport(url, options);
}

/** `fetch` says only that it failed, and `node:http` has no cause. */
function networkCode(error: unknown): string | undefined {
  if (error instanceof TypeError && error.cause) return codeOf(error.cause) ?? messageOf(error.cause);
  return error instanceof Error && 'syscall' in error ? codeOf(error) : undefined;
}

/** The server refuses the `initialize` handshake, which the protocol's revisions from 2026 on do without. */
export const wantsModern = (error: unknown): boolean =>
  error instanceof Error && /unsupported protocol version/i.test(messageOf(error.cause));

export class Connection {
  readonly client: Client;
  /** Called once at most, and not after `close`. */
  onLost?: (reason: string) => void;
  readonly #config: ServerConfig;
  readonly #transport: ProgramTransport;
  readonly #listener: Listener;
  #reading = Promise.resolve();
  #isStale = false;
  #isProbing = false;
  #isClosed = false;
  #questions = 0;
  #answeredAt = 0;

  constructor(ctx: Context, name: string, config: ServerConfig, listener: Listener, isModern: boolean) {
    const { host } = ctx;
    this.#config = config;
    this.#listener = listener;
    this.#transport = config.url
      ? remoteTransport(ctx, name, config)
      : programTransport(host, config, listener);
    const changed = { autoRefresh: false, debounceMs: 0, onChanged: () => this.#reread() };
    const client = (this.client = new Client(
      { name: 'dsh', version: host.version },
      {
        capabilities: { roots: config.roots ? {} : undefined, elicitation: { form: {}, url: {} } },
        listChanged: { tools: changed, prompts: changed, resources: changed },
        versionNegotiation: { mode: isModern ? 'auto' : 'legacy' },
        logger: { warn: listener.log },
      },
    ));
    const root = { uri: pathToFileURL(host.workspace).href, name: basename(host.workspace) };
    if (config.roots) client.setRequestHandler('roots/list', () => ({ roots: [root] }));
    client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => {
      this.#questions++;
      return elicit(ctx, name, params, AbortSignal.any([mcpReq.signal, ...listener.requests])).finally(() => {
        this.#questions--;
        this.#answeredAt = Date.now();
      });
    });
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) =>
      listener.log(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`),
    );
    client.onerror = (error) => this.#hearOf(error);
    client.onclose = () => this.#lose(this.#explain('it closed the connection'));
  }

  async open(limitMs: number, closed: AbortSignal): Promise<void> {
    // On Node 20, a timeout that only `any` refers to can be garbage collected, and then never fires.
    const deadline = AbortSignal.timeout(limitMs);
    const signal = AbortSignal.any([closed, deadline]);
    const options = { signal, timeout: limitMs * 2 };
    const opening = this.client.connect(this.#transport, options).then(async () => {
      const catalog = await readCatalog(this.client, this.#listener.warn, options);
      if (!signal.aborted) this.#listener.onCatalog(catalog);
    });
    this.#reading = opening.catch(() => undefined);
    try {
      // Not every step of connecting heeds the signal.
      await abortable(opening, signal);
      if (this.#isClosed) throw new Error('it closed the connection');
    } catch (error) {
      const late = `it did not connect within ${limitMs / 1000} s. If it needs longer, raise its connectTimeoutMs`;
      const reason = deadline.aborted || closed.aborted ? late : this.#explain(error);
      await this.close();
      throw new Error(reason, { cause: error });
    }
  }

  async close(): Promise<void> {
    const wasOpen = !this.#isClosed;
    this.#isClosed = true;
    const transport = this.#transport;
    if (wasOpen && transport instanceof StreamableHTTPClientTransport) {
      const timer = setTimeout(() => void transport.close(), FAREWELL_MS);
      await transport.terminateSession().catch(() => undefined);
      clearTimeout(timer);
    }
    await transport.close();
  }

  /** Whether the user is being asked something, or was within `ms`. */
  isAsking(ms: number): boolean {
    return this.#questions > 0 || Date.now() - this.#answeredAt < ms;
  }

  /** Over HTTP, only a failed request shows that the server has gone or has forgotten the session. */
  diagnose(error: unknown): { reason: string; wasRefused: boolean } {
    const reason = this.#explain(error);
    const wasRefused =
      error instanceof SdkHttpError &&
      this.#transport.sessionId !== undefined &&
      [400, 404].includes(error.status);
    if (wasRefused || networkCode(error)) this.#lose(reason);
    return { reason, wasRefused };
  }

  /** A request whose stream has broken would otherwise wait out its time limit. */
  #hearOf(error: Error): void {
    this.#listener.log(this.#explain(error));
    if (!this.onLost || this.#isClosed || this.#isProbing) return;
    if (error instanceof SseError) this.#lose(this.#explain(error));
    else if (this.#config.url && this.#listener.requests.size > 0) {
      this.#isProbing = true;
      void this.client
        .ping()
        .catch((failure: unknown) => this.diagnose(failure))
        .finally(() => (this.#isProbing = false));
    }
  }

  #lose(reason: string): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.onLost?.(reason);
    void this.#transport.close();
  }

  /** One reading waits behind the one under way, however many changes are announced. */
  #reread(): void {
    if (this.#isStale) return;
    this.#isStale = true;
    this.#reading = this.#reading
      .then(async () => {
        this.#isStale = false;
        const catalog = await readCatalog(this.client, this.#listener.log, {});
        if (!this.#isClosed) this.#listener.onCatalog(catalog);
      })
      .catch((error: unknown) => this.#listener.log(this.#explain(error)));
  }

  #explain(error: unknown): string {
    if (!this.#config.url) return this.#transport.ending?.() ?? messageOf(error);
    const { host } = this.#config.url;
    const code = networkCode(error);
    if (code) return `${host} cannot be reached (${code})`;
    if (!(error instanceof SdkHttpError)) return firstLine(messageOf(error), REASON_LENGTH);
    const isWrongPlace = [404, 405].includes(error.status) && this.#transport.sessionId === undefined;
    const advice = isWrongPlace
      ? 'Check its url, and give an older server "type: sse"'
      : [401, 403].includes(error.status)
        ? 'Check the key in its "headers", or log in again'
        : firstLine(error.message, REASON_LENGTH);
    return `${host} answered HTTP ${error.status}. ${advice}`;
  }
}
