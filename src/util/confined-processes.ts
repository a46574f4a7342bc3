// What runs in this process's sandboxes, as Linux tells it from outside. Elsewhere nothing is found.
import { readdirSync, readFileSync } from 'node:fs';
import { orNothing } from './errors.ts';

interface ConfinedActivity {
  /** Whether anything runs besides the shells and launchers that wait for the next command. */
  busy: boolean;
  /** Stays the same only for as long as none of them gets a processor. Absent if that cannot be told. */
  mark?: string;
}

const LAUNCHERS = ['bwrap', 'unshare'];
/** A sandbox's supervisor, and below it the shells that start commands. */
const IDLE_SHELLS = 2;

export function confinedActivity(): ConfinedActivity {
  const marks: string[] = [];
  const found = { busy: false, certain: true };

  function visit(pid: string, shellsAbove: number, isInSandbox: boolean): void {
    // Hooks, git and dsh's helpers come and go at any time, which says nothing about the sandboxes.
    const attempt = <T>(look: () => T) => {
      const result = orNothing(look);
      found.certain &&= result !== undefined || !isInSandbox;
      return result;
    };
    const isOwn = pid === String(process.pid);
    for (const thread of isOwn ? [pid] : (attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [])) {
      const read = (name: string) =>
        attempt(() => readFileSync(`/proc/${pid}/task/${thread}/${name}`, 'latin1')) ?? '';
      const status = isOwn ? '' : read('status');
      const name = /^Name:\t(.*)/.exec(status)?.[1] ?? '';
      const shells = shellsAbove + (name === 'bash' ? 1 : 0);
      // Every backend sets this flag, and no process can shed it.
      if (status.includes('\nNoNewPrivs:\t1')) {
        const running = status.includes('\nState:\tR');
        isInSandbox = true;
        found.busy ||= running || shells > IDLE_SHELLS || (name !== 'bash' && !LAUNCHERS.includes(name));
        found.certain &&= !running;
        marks.push(thread, ...(status.match(/ctxt_switches:\t\d+/g) ?? []));
      }
      for (const child of read('children').match(/\d+/g) ?? []) visit(child, shells, isInSandbox);
    }
  }

  visit(String(process.pid), 0, false);
  return { busy: found.busy, mark: found.certain ? marks.join() : undefined };
}
