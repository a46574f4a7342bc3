// A lock between processes that is free the moment its holder dies. Lock libraries wait for a timeout
// instead, which would refuse `dsh resume` right after a crash.
import { mkdirSync, readFileSync, rmSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, ifExists } from './errors.ts';
import { namesIn } from './files.ts';

type LockAttempt = { release: () => void; holder?: undefined } | { holder: number };

/** Tells a process from a later one with the same id. Where there is no /proc, the id has to do. */
function birthOf(pid: number): string {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? 'dead' : (fields[19] ?? '');
  } catch {
    return '';
  }
}

function isAlive(pid: number, birth: string): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) !== 'EPERM') return false;
  }
  return birthOf(pid) === birth;
}

/**
 * Each contender leaves its own mark and then looks for others, so two can never both win, and a dead
 * holder's mark can be removed without a race. Two that arrive together may both lose.
 */
export function tryLock(path: string): LockAttempt {
  const folder = join(dirname(path), 'locks');
  const name = basename(path);
  const own = `${name}@${process.pid}@${birthOf(process.pid)}`;
  const release = () => ifExists(() => unlinkSync(join(folder, own)));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(join(folder, own), '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return { holder: process.pid };
    throw error;
  }
  for (const other of locksBeside(dirname(path))) {
    if (other.name !== name || other.mark === own || other.clearIfAbandoned()) continue;
    release();
    return { holder: other.pid };
  }
  return { release };
}

/** The marks of those who have locked a file in `parent`, dead holders included. */
export function locksBeside(parent: string) {
  const folder = join(parent, 'locks');
  return namesIn(folder).map((mark) => {
    const [name = '', pid, birth = ''] = mark.split('@');
    const clearIfAbandoned = (): boolean => {
      if (isAlive(Number(pid), birth)) return false;
      rmSync(join(folder, mark), { force: true });
      return true;
    };
    const takenAt = () => statSync(join(folder, mark), { throwIfNoEntry: false })?.mtimeMs;
    return { mark, name, pid: Number(pid), clearIfAbandoned, takenAt };
  });
}
