// Joins one session's loopback to the host's: its servers outwards, and the ports that were granted inwards.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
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

/** Gives the way to cut every connection. */
function carryToHost(servers: readonly Server[], port: number): () => void {
  const sockets = new Set<Socket>();
  const lookup = (
    _name: string,
    _options: object,
    answer: (error: null, all: { address: string; family: number }[]) => void,
  ) =>
    process.nextTick(
      answer,
      null,
      LOOPBACK.map((address, index) => ({ address, family: index === 0 ? 4 : 6 })),
    );
  for (const server of servers)
    server
      .on('error', () => undefined)
      .on('connection', (inner: Socket) => {
        inner.allowHalfOpen = true;
        const outer = connect({
          host: 'localhost',
          port,
          lookup,
          autoSelectFamily: true,
          allowHalfOpen: true,
          noDelay: true,
        });
        for (const [from, to] of [
          [inner.setNoDelay(), outer],
          [outer, inner],
        ] as const) {
          sockets.add(from);
          from
            .on('error', () => to.destroy())
            .on('close', () => sockets.delete(from))
            .pipe(to);
        }
      });
  return () => {
    for (const socket of sockets) socket.destroy();
  };
}

export class Bridge {
  /** By the port on the session's loopback. */
  readonly forwards = new Map<number, Forward>();
  readonly #pid: number;
  readonly #entrance: Entrance;
  readonly #relay: InboundRelay;
  readonly #granted = new Map<number, { users: number; opening: Promise<() => void> }>();
  #closed = false;

  constructor(pid: number, entrance: Entrance) {
    this.#pid = pid;
    this.#entrance = entrance;
    this.#relay = new InboundRelay(entrance);
  }

  /** Makes the forwards match what listens now. */
  async update(): Promise<void> {
    const listening = listenersIn(this.#pid);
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
      if (this.#closed) closeAll(servers);
      else this.forwards.set(port, { to, servers, hostPort: (servers[0]?.address() as AddressInfo).port });
    }
  }

  /** Lets the session reach a port of the host's loopback until `ended`. */
  async grant(port: number, ended: Promise<void>): Promise<void> {
    const granted = this.#granted.get(port) ?? { users: 0, opening: this.#open(port) };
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

  async #open(port: number): Promise<() => void> {
    const results = await listenInside(
      this.#entrance,
      LOOPBACK.map((host) => ({ host, port })),
    );
    const servers = results.filter((result) => typeof result !== 'string');
    const failure = results.find((result) => typeof result === 'string' && !NO_IPV6.includes(result));
    if (typeof failure === 'string') {
      closeAll(servers);
      const why =
        failure === 'EADDRINUSE' ? 'one of your own servers listens on it. Stop that first' : failure;
      throw new DshError(
        'GRANT_UNAVAILABLE',
        `The host's port ${port} cannot be opened in the sandbox: ${why}.`,
      );
    }
    const cut = carryToHost(servers, port);
    return () => {
      closeAll(servers);
      cut();
    };
  }
}
