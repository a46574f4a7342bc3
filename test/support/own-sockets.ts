// A new socket of the host's replaces a sandbox and stops a terminal, and other test files make some at any moment.
// So a dsh in this process sees only this file's sockets, and those that the machine had before.
import { vi } from 'vitest';
import { isOwn } from './folders.ts';

vi.mock('../../src/plugins/safety/sandbox/sockets.ts', async (importOriginal) => {
  const original = await importOriginal();
  const earlier = original.hostSockets({});
  const counts = (path) => isOwn(path) || (earlier.has(path) && !path.includes('/dsh-test-'));
  return { ...original, hostSockets: (env) => new Set([...original.hostSockets(env)].filter(counts)) };
});
