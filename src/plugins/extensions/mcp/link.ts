// Keeps a server connected, and sends it requests under their time limit.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Progress, RequestOptions } from '@modelcontextprotocol/client';
import type { Context } from '../../../kernel/index.ts';
import { abortable } from '../../../util/abort.ts';
import { codeOf, DshError, messageOf } from '../../../util/errors.ts';
import { LONGEST_TIMER_MS } from '../../../util/numbers.ts';
import { expandPath } from '../../../util/real-path.ts';
import type { Catalog } from './catalog.ts';
import type { ServerConfig } from './config.ts';
import type { Connection } from './connection.ts';
import type { Settings } from './index.ts';
import { programFiles } from './program-files.ts';

const LONGEST_DELAY_MS = 30_000;
const MOST_FAILURES = 10;
/** A connection that lasts this long clears the count of failures. */
const HEALTHY_MS = 30_000;

export interface LinkListener {
  log: (line: string) => void;
  warn: (what: string) => void;
  onCatalog: (catalog: Catalog) => void;
  onGiveUp: (error: unknown) => void;
}

export function createLink(
  ctx: Context,
  name: string,
  config: ServerConfig,
  settings: Settings,
  listener: LinkListener,
) {
  const { connectTimeoutMs = settings.connectTimeoutMs, timeoutMs = settings.timeoutMs } = config;
  const closed = new AbortController();
  /** The signals of the requests under way. */
  const requests = new Set<AbortSignal>();
  /** Cuts the wait before the next attempt short. */
  let wanted = new AbortController();
  let attempt: Promise<Connection | undefined> = Promise.resolve(undefined);
  let state: 'connecting' | 'connected' | 'reconnecting' = 'connecting';
  let failures = 0;
  let problem = 'it was closed';

  async function open(delayMs: number): Promise<void> {
    const first = connect(delayMs);
    attempt = first.catch((error: unknown) => void (problem = messageOf(error)));
    await first;
  }

  async function close(): Promise<void> {
    closed.abort();
    wanted.abort();
    await (await attempt)?.close();
  }

  async function connect(delayMs: number): Promise<Connection | undefined> {
    wanted = new AbortController();
    await sleep(delayMs, undefined, { signal: wanted.signal }).catch(() => undefined);
    if (closed.signal.aborted) return undefined;
    // Before every start, since the agent could change a server's code and then make it crash.
    if (!config.url) {
      const files = programFiles(config, expandPath(config.cwd ?? '.', ctx.host.workspace));
      await ctx.loader.vet(`Start the MCP server "${name}"?`, files, closed.signal);
    }
    const { Connection, wantsModern } = await import('./connection.ts');
    const openAs = async (isModern: boolean) => {
      const opened = new Connection(ctx, name, config, { ...listener, requests }, isModern);
      await opened.open(connectTimeoutMs, closed.signal);
      return opened;
    };
    // Older servers may exit or fall silent when they are asked for their revision, so the handshake goes first.
    const connection = await openAs(false).catch((error: unknown) => {
      if (wantsModern(error)) return openAs(true);
      throw error;
    });
    state = 'connected';
    const since = Date.now();
    connection.onLost = (reason) => {
      if (closed.signal.aborted) return;
      if (Date.now() - since >= HEALTHY_MS) failures = 0;
      if (failures === 0) listener.warn(`was lost, and is being reconnected: ${reason}`);
      reconnect(reason);
    };
    return connection;
  }

  function reconnect(reason: string): void {
    state = 'reconnecting';
    problem = reason;
    if (++failures >= MOST_FAILURES) {
      attempt = Promise.resolve(undefined);
      listener.onGiveUp(new Error(`${MOST_FAILURES} times in a row, ${problem}`));
      return;
    }
    const delayMs = Math.min(settings.reconnectDelayMs * 2 ** (failures - 1), LONGEST_DELAY_MS);
    attempt = connect(delayMs).catch((error: unknown) => {
      listener.log(messageOf(error));
      if (codeOf(error) === 'NOT_TRUSTED') listener.onGiveUp(error);
      else if (!closed.signal.aborted) reconnect(messageOf(error));
      return undefined;
    });
  }

  /** Progress starts the time limit anew, and so does a question to the user. */
  async function request<T>(
    send: (client: Client, options: RequestOptions) => Promise<T>,
    signal: AbortSignal,
    onProgress?: (progress: Progress) => void,
    mayRepeat = true,
  ): Promise<T> {
    wanted.abort();
    const connection = await abortable(attempt, signal);
    const failure = (code: string, what: string) => new DshError(code, `The MCP server "${name}" ${what}`);
    if (!connection) throw failure('MCP_UNAVAILABLE', `is not connected: ${problem}`);

    const late = new AbortController();
    const timer = setTimeout(() => {
      if (connection.isAsking(timeoutMs)) timer.refresh();
      else late.abort(failure('TOOL_TIMEOUT', `gave no answer within ${timeoutMs / 1000} s, its timeoutMs.`));
    }, timeoutMs);
    const own = AbortSignal.any([signal, late.signal]);
    const onprogress = (progress: Progress) => {
      timer.refresh();
      onProgress?.(progress);
    };
    requests.add(own);
    try {
      // The SDK's own limit cannot pause while the user is asked something.
      return await send(connection.client, { signal: own, timeout: LONGEST_TIMER_MS, onprogress });
    } catch (error) {
      own.throwIfAborted();
      const { reason, wasRefused } = connection.diagnose(error);
      if (!wasRefused || !mayRepeat) throw failure('MCP_ERROR', `failed: ${reason}`);
    } finally {
      clearTimeout(timer);
      requests.delete(own);
    }
    return request(send, signal, onProgress, false);
  }

  return { name, open, close, request, state: () => state };
}

export type Link = ReturnType<typeof createLink>;
