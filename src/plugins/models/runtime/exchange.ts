// The two ends of one HTTP request: from its sending to the response's start, and freeing its connection.
import type { ClientRequest, IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { DshError } from '../../../util/errors.ts';

export interface Outgoing {
  url: URL;
  headers: object;
  /** Without one, the request is a GET. */
  body?: readonly Buffer[];
  signal: AbortSignal;
}

/** Far less than a new connection takes. */
const END_MS = 20;

/** The event that completes a connection. A load balancer may accept one, and never finish the handshake. */
function awaitedStep(socket: Socket | TLSSocket): string | undefined {
  if ('encrypted' in socket) return socket.getPeerFinished() ? undefined : 'secureConnect';
  return socket.connecting ? 'connect' : undefined;
}

function onceConnected(sent: ClientRequest, listener: () => void): void {
  sent.on('socket', (socket) => {
    const step = awaitedStep(socket);
    if (step) socket.once(step, listener);
    else listener();
  });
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

export function responseTo(sent: ClientRequest, { body = [], signal }: Outgoing, connectMs: number) {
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
    const timer = sent.reusedSocket ? undefined : setTimeout(late, connectMs);
    if (timer) onceConnected(sent, () => clearTimeout(timer));
    signal.addEventListener('abort', onAbort);
    sent.on('response', settle).on('response', resolve).on('error', fail).cork();
    for (const part of joinAdjacent(body)) sent.write(part);
    sent.end();
  });
}

/**
 * Reads a response to its end, so that the connection serves the next step, which may follow within the same tick.
 * One that goes on is waited for only briefly, and soon closed.
 */
export function release(response: IncomingMessage): Promise<void> {
  return new Promise((resolve) => {
    let timer = setTimeout(() => {
      timer = setTimeout(() => response.destroy(), 1000).unref();
      resolve();
    }, END_MS);
    const onClose = () => {
      clearTimeout(timer);
      resolve();
    };
    response.on('close', onClose).resume();
  });
}
