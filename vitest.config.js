import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    // Tests start real sandboxes and terminals. The limit only catches hangs.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
