// A named pipe that carries one stream of one command after another.
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { codeOf } from '../../../util/errors.ts';

/** The most that Linux lets a pipe hold. Anything beyond it was written after the command had ended. */
const PIPE_LIMIT_BYTES = 1024 * 1024;
const buffer = Buffer.allocUnsafeSlow(64 * 1024);

type Receiver = (bytes: Buffer) => void;

export const openForReading = (path: string): number =>
  openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);

/** Hands over each read at once, so that nothing waits in a stream's buffer. The socket owns `fd`. */
export function readFrom(fd: number, receive: Receiver): Socket {
  const onread = { buffer, callback: (count: number) => receive(Buffer.from(buffer.subarray(0, count))) };
  const socket = new Socket({ fd, readable: true, writable: false, onread } as SocketConstructorOpts);
  return socket.on('error', () => undefined).resume(); // It closes after an error, as at the end.
}

export function openOutput(path: string) {
  const fd = openForReading(path);
  let watcher: Socket | undefined;

  /** Delivers what is in the pipe now. Tells whether every writer has closed it. */
  function drain(receive: Receiver): boolean {
    watcher?.destroy();
    watcher = undefined;
    try {
      for (let total = 0; total <= PIPE_LIMIT_BYTES;) {
        const count = readSync(fd, buffer);
        if (count === 0) return true;
        receive(Buffer.from(buffer.subarray(0, count)));
        total += count;
      }
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
    }
    return false;
  }

  return {
    drain,
    /** Delivers output as it comes, until `drain`. */
    watch: (receive: Receiver) => void (watcher = readFrom(openForReading(path), receive)),
    /** What a command left running would die of SIGPIPE without a reader, so its output is read and dropped. */
    close() {
      if (drain(() => undefined)) closeSync(fd);
      else readFrom(fd, () => undefined).unref();
    },
  };
}
