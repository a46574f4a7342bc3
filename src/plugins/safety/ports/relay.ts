// Only a process inside a network namespace can make a socket there. This one runs only while it has work.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Server, Socket } from 'node:net';

const IDLE_LIMIT_MS = 10_000;

/** Given a socket, it joins that to the address. Given none, it listens there and hands the listener back. */
const RELAY = `
const net = require('node:net');
process.on('disconnect', () => process.exit());
process.on('message', (address, outer) => {
  if (!outer) {
    const server = net.createServer().on('error', (error) => process.send(error.code));
    return server.listen(address, () => process.send('listening', server, () => server.close()));
  }
  outer.allowHalfOpen = true;
  const inner = net.connect({ ...address, allowHalfOpen: true, noDelay: true });
  for (const [from, to] of [[inner, outer], [outer, inner]]) from.on('error', () => to.destroy()).pipe(to);
  outer.setNoDelay().on('close', () => process.send('closed'));
});`;

export interface Address {
  host: string;
  port: number;
}

export interface Entrance {
  /** A process in the namespace. */
  pid: number;
  /** The start of a command line that runs the rest in the namespace. */
  enter: readonly string[];
  searchPath: string;
}

function startRelay({ enter, searchPath }: Entrance): ChildProcess {
  const [program, ...args] = [...enter, process.execPath, '-e', RELAY];
  return spawn(program, args, {
    cwd: '/',
    env: { PATH: searchPath },
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
}

/** For each host a listener in the namespace, which this process then holds, or the code of the failure. */
export async function listenInside(
  entrance: Entrance,
  hosts: string[],
  port: number,
): Promise<(Server | string)[]> {
  const relay = startRelay(entrance);
  const gone = new AbortController();
  relay.once('exit', () => gone.abort());
  try {
    const results = [];
    for (const host of hosts) {
      relay.send({ host, port });
      const [code, server] = (await once(relay, 'message', gone)) as [string, Server?];
      results.push(server ?? code);
    }
    return results;
  } finally {
    relay.kill();
  }
}

/** Carries the host's connections to servers in the namespace. */
export class InboundRelay {
  readonly #entrance: Entrance;
  #running?: { relay: ChildProcess; connections: number };
  #idleTimer?: NodeJS.Timeout;

  constructor(entrance: Entrance) {
    this.#entrance = entrance;
  }

  carry(socket: Socket, to: Address): void {
    const running = (this.#running ??= this.#start());
    running.connections++;
    clearTimeout(this.#idleTimer);
    socket.on('error', () => socket.destroy());
    running.relay.send(to, socket, (error) => error && socket.destroy());
  }

  stop(): void {
    clearTimeout(this.#idleTimer);
    this.#running?.relay.kill();
    this.#running = undefined;
  }

  #start() {
    const running = { relay: startRelay(this.#entrance), connections: 0 };
    const forget = () => {
      if (this.#running === running) this.#running = undefined;
    };
    running.relay.on('error', forget).on('exit', forget);
    running.relay.on('message', () => {
      if (--running.connections === 0) this.#idleTimer = setTimeout(() => this.stop(), IDLE_LIMIT_MS).unref();
    });
    return running;
  }
}
