// Every start pays for all the code in the main script's cache, and few need the tools' code at once.
import type { Context } from '../kernel/index.ts';
import { toolBegunIn } from '../shared/begun-call.ts';

/** Set by the loader: saves the cache with what has run so far. */
export const codeCache: { save?: () => void } = {};

export function saveCacheBeforeTools(ctx: Context): void {
  const stop = ctx.on(
    'session/event',
    (_, event) => {
      if (toolBegunIn(event) === undefined) return;
      codeCache.save?.();
      void stop();
    },
    { prepend: true },
  );
}
