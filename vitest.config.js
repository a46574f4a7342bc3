import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Installing needs a registry and rebuilds dist/, so it runs apart from the rest.
const INSTALL = 'test/install/*.test.ts';

export default defineConfig(({ mode }) => {
  const installs = mode === 'install';
  // Tests start real sandboxes and terminals, also on a busy machine. The limits only catch hangs.
  const timeout = installs ? 600_000 : 180_000;
  return {
    test: {
      include: [installs ? INSTALL : 'test/**/*.test.{ts,tsx}'],
      exclude: installs ? [] : [INSTALL],
      setupFiles: 'test/support/own-sockets.ts',
      testTimeout: timeout,
      hookTimeout: timeout,
      expect: { poll: { timeout: 20_000 } },
      // The default leaves a core free, which on two cores means one worker. Many tests only wait.
      maxWorkers: availableParallelism() + 1,
    },
  };
});
