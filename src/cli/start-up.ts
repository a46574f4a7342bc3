// What a run tells V8 and the loader as its work begins.
import type { Context } from '../kernel/index.ts';
import { toolBegunIn } from '../shared/begun-call.ts';
import { retuneV8, underUsualFlags } from './v8-tuning.ts';

/** The part of bin/load-bundle.js that a run may use. */
export interface CodeCache {
  /** Saves the main script's cache with what has run so far. */
  save(): void;
  /** Has `wrap` run whatever reads or makes a cache. */
  around(wrap: typeof underUsualFlags): void;
}

/** By then a terminal has started, and goes on to warm up the code that shows a reply. */
const STARTED_AFTER_MS = 150;

let codeCache: CodeCache | undefined;

export function adoptCodeCache(cache: CodeCache): void {
  codeCache = cache;
  cache.around(underUsualFlags);
}

export function followFirstWork(ctx: Context, { isResuming }: { isResuming: boolean }): void {
  if (isResuming) retuneV8();
  else setTimeout(retuneV8, STARTED_AFTER_MS).unref();
  const stop = ctx.on(
    'session/event',
    (_, event) => {
      if (event.type === 'step/start') retuneV8();
      if (toolBegunIn(event) === undefined) return;
      // Every start pays for all the code in the cache, and few need the tools' code at once.
      codeCache?.save();
      void stop();
    },
    { prepend: true },
  );
}
