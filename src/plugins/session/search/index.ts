// Full-text search over sessions. Nothing is loaded or indexed before somebody searches.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'session-search',
  inject: ['host', 'sessionStore'],
  apply(ctx) {
    const path = join(ctx.host.home, 'cache', 'sessions', 'search.sqlite');
    let last: Promise<unknown> = Promise.resolve();

    /** A picker searches at every key, and those searches must not all catch up at once. */
    function inTurn<T>(work: (engine: typeof import('./engine.ts')) => Promise<T>): Promise<T> {
      const start = async () => work(await import('./engine.ts'));
      return (last = last.then(start, start));
    }

    ctx.provide('sessionSearch', {
      search: (query, options = {}) =>
        inTurn(({ search }) => search(path, ctx.sessionStore, ctx.host.workspace, query, options)),
    });
    ctx.on('session/deleted', async ({ id }) => {
      if (existsSync(path)) await inTurn(({ erase }) => erase(path, id));
    });
  },
});
