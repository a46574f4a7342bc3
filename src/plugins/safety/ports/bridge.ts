// Joins one session's loopback to the host's: its servers outwards, and the ports that were granted inwards.
import { once } from 'node:events';
import {
  connect,
  createServer,
  isIP,
  type AddressInfo,
  type LookupFunction,
  type Server,
  type Socket,
} from 'node:net';
import { codeOf, DshError } from '../../../util/errors.ts';
import { listenersIn } from './listeners.ts';
import { InboundRelay, listenInside, type Address, type Entrance } from './relay.ts';

const MOST_FORWARDS = 32;
const LOOPBACK = ['127.0.0.1', '::1'];
const NO_IPV6 = ['EADDRNOTAVAIL', 'EAFNOSUPPORT'];

export interface Forward {
  to: Address;
  /** Another one, if the host's own is taken. */
  hostPort: number;
  servers: Server[];
  since: number;
  isAnnounced?: boolean;
}

const closeAll = (servers: readonly Server[]) => {
  for (const server of servers) server.close();
};

/** Takes the port for both kinds of address or for neither, so that `localhost` never means two servers. */
async function listenOnHost(port: number, accept: (socket: Socket) => void): Promise<Server[]> {
  const servers: Server[] = [];
  for (const host of port === 0 ? LOOPBACK.slice(0, 1) : LOOPBACK) {
    const server = createServer({ pauseOnConnect: true, allowHalfOpen: true }, accept).unref();
    try {
      await once(server.listen({ host, port }), 'listening');
      servers.push(server.on('error', () => undefined)); // A failed accept loses one connection.
    } catch (error) {
      if (servers.length > 0 && NO_IPV6.includes(codeOf(error) ?? '')) continue;
      closeAll(servers);
      if (port === 0) throw error;
      return listenOnHost(0, accept);
    }
  }
  return servers;
}

const BOTH_LOOPBACKS = LOOPBACK.map((address) => ({ address, family: isIP(address) }));
const lookup: LookupFunction = (_name, _options, answer) => process.nextTick(answer, null, BOTH_LOOPBACKS);
const TO_HOST = { host: 'localhost', lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true };

/** Opens a port of the host's on the session's loopback. Gives the way to close it and cut every connection. */
async function carryToHost(entrance: Entrance, port: number): Promise<() => void> {
  const results = await listenInside(entrance, LOOPBACK, port);
  const servers = results.filter((result) => typeof result !== 'string');
  const failure = results.find((result) => typeof result === 'string' && !NO_IPV6.includes(result));
  if (typeof failure === 'string') {
    closeAll(servers);
    const why = failure === 'EADDRINUSE' ? 'one of your own servers listens on it. Stop that first' : failure;
    throw new DshError(
      'GRANT_UNAVAILABLE',
      `The host's port ${port} cannot be opened in the sandbox: ${why}.`,
    );
  }
  const sockets = new Set<Socket>();
  function pass(from: Socket, to: Socket): void {
    sockets.add(from.on('close', () => sockets.delete(from)));
    from.on('error', () => to.destroy()).pipe(to);
  }
  function accept(inner: Socket): void {
    const outer = connect({ ...TO_HOST, port });
    inner.allowHalfOpen = true;
    pass(inner.setNoDelay(), outer);
    pass(outer, inner);
  }
  for (const server of servers) server.on('error', () => undefined).on('connection', accept);
  return () => {
    closeAll(servers);
    for (const socket of sockets) socket.destroy();
  };
}

export class Bridge {
  /** By the port on the session's loopback. */
  readonly forwards = new Map<number, Forward>();
  readonly #entrance: Entrance;
  readonly #relay: InboundRelay;
  readonly #granted = new Map<number, { users: number; opening: Promise<() => void> }>();
  #closed = false;

  constructor(entrance: Entrance) {
    this.#entrance = entrance;
    this.#relay = new InboundRelay(entrance);
  }

  /** Makes the forwards match what listens now. */
  async update(): Promise<void> {
    const listening = listenersIn(this.#entrance.pid);
    for (const port of this.#granted.keys()) listening.delete(port);
    for (const [port, forward] of this.forwards) {
      if (listening.get(port)?.host === forward.to.host) continue;
      closeAll(forward.servers);
      this.forwards.delete(port);
    }
    if (this.forwards.size === 0) this.#relay.stop();
    for (const [port, to] of listening) {
      if (this.forwards.has(port) || this.forwards.size >= MOST_FORWARDS) continue;
      const servers = await listenOnHost(port, (socket) => this.#relay.carry(socket, to));
      const hostPort = (servers[0]?.address() as AddressInfo).port;
      if (this.#closed) closeAll(servers);
      else this.forwards.set(port, { to, servers, hostPort, since: Date.now() });
    }
  }

  /** Lets the session reach a port of the host's loopback until `ended`. */
  async grant(port: number, ended: Promise<void>): Promise<void> {
    const granted = this.#granted.get(port) ?? { users: 0, opening: carryToHost(this.#entrance, port) };
    this.#granted.set(port, granted);
    granted.users++;
    void ended.then(async () => {
      if (--granted.users > 0) return;
      (await granted.opening.catch(() => undefined))?.();
      this.#granted.delete(port);
    });
    await granted.opening;
  }

  close(): void {
    this.#closed = true;
    for (const { servers } of this.forwards.values()) closeAll(servers);
    this.forwards.clear();
    this.#relay.stop();
  }
}
