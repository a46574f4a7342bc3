// What Linux tells of the processes on a terminal. Elsewhere nothing is found.
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { orNothing } from '../../../../util/errors.ts';

/** The system calls in which a program waits for input, by their numbers. */
const WAITS: Partial<Record<string, Record<string, number[]>>> = {
  x64: { read: [0, 19], select: [23, 270], poll: [7, 271], epoll: [232, 281] },
  arm64: { read: [63, 65], select: [72], poll: [73], epoll: [22] },
};
const MOST_WATCHED = 64;
const POLLFD_BYTES = 8;
const POLLIN = 1;

/** Any process may end while it is looked at. */
const orNone = <T>(look: () => T[]): T[] => orNothing(look) ?? [];

function processes() {
  const pids = orNone(() => readdirSync('/proc')).filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) =>
    orNone(() => {
      const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
      const [, parent, group, session, , foreground] = stat
        .slice(stat.lastIndexOf(')') + 2)
        .split(' ')
        .map(Number);
      return [{ pid: Number(pid), parent, group, session, foreground }];
    }),
  );
}

export function foregroundGroup(shell: number): number | undefined {
  const group = processes().find(({ pid }) => pid === shell)?.foreground ?? 0;
  return group > 1 ? group : undefined;
}

/** Those in the shell's session, and all that descend from them. */
export function treeOf(shell: number): Set<number> {
  const all = processes();
  const tree = new Set(all.filter(({ session }) => session === shell).map(({ pid }) => pid));
  for (const member of tree) for (const { pid, parent } of all) if (parent === member) tree.add(pid);
  return tree;
}

function memoryAt(thread: string, address: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  const fd = openSync(`${thread}/mem`, 'r');
  try {
    readSync(fd, bytes, 0, length, address);
    return bytes;
  } finally {
    closeSync(fd);
  }
}

const upTo = (count: number) => Array.from({ length: Math.min(count, MOST_WATCHED) }, (_, index) => index);

/** The descriptors on which a thread waits for something to read. */
function awaitedBy(thread: string, call: string): number[] {
  const [number = NaN, first = 0, second = 0] = call.split(' ').map(Number);
  const [wait] =
    Object.entries(WAITS[process.arch] ?? {}).find(([, numbers]) => numbers.includes(number)) ?? [];
  switch (wait) {
    case 'read':
      return [first];
    case 'select': {
      const bits = memoryAt(thread, second, MOST_WATCHED / 8).readBigUInt64LE();
      return upTo(first).filter((fd) => (bits >> BigInt(fd)) & 1n);
    }
    case 'poll':
      return upTo(second)
        .map((index) => memoryAt(thread, first + index * POLLFD_BYTES, POLLFD_BYTES))
        .flatMap((entry) => (entry.readInt16LE(4) & POLLIN ? entry.readInt32LE() : []));
    case 'epoll':
      return (
        readFileSync(`${thread}/fdinfo/${first}`, 'latin1')
          .match(/(?<=^tfd: +)\d+/gm)
          ?.map(Number) ?? []
      );
    default:
      return [];
  }
}

/** Whether the foreground group is at rest, with one of its threads waiting for the terminal `device`. */
export function awaitsInput(shell: number, device: string): boolean {
  const all = processes();
  const foreground = all.find(({ pid }) => pid === shell)?.foreground;
  const threads = all
    .filter(({ group }) => group === foreground)
    .flatMap(({ pid }) =>
      orNone(() => readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`)),
    )
    .flatMap((thread) => orNone(() => [{ thread, call: readFileSync(`${thread}/syscall`, 'latin1') }]));
  if (threads.some(({ call }) => call.startsWith('running'))) return false;
  return threads.some(({ thread, call }) =>
    orNone(() => awaitedBy(thread, call))
      .flatMap((fd) => orNone(() => [readlinkSync(`${thread}/fd/${fd}`)]))
      .some((path) => path === device || path === '/dev/tty'),
  );
}
