// Every start pays for all the code in the main script's cache, and few need the tools' code at once.
import type { Context } from '../kernel/index.ts';

/** Set by the loader: saves the cache with what has run so far. */
export const codeCache: { save?: () => void } = {};

export function saveCacheBeforeTools(ctx: Context): void {
  const stop = ctx.on(
    'session/event',
    (_, { type, data }) => {
      if (type !== 'assistant/chunk' || data.chunk.type !== 'block-start') return;
      if (data.chunk.block.type !== 'tool-call') return;
      codeCache.save?.();
      void stop();
    },
    { prepend: true },
  );
}
