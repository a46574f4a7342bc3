// Full-text search over sessions. Nothing is loaded or indexed before somebody searches.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin } from '../../../kernel/index.ts';
import { takingTurns } from '../../../util/in-turn.ts';

export default definePlugin({
  name: 'session-search',
  inject: ['host', 'sessionStore'],
  apply(ctx) {
    const path = join(ctx.host.home, 'cache', 'sessions', 'search.sqlite');
    // A picker searches at every key, and those searches must not all catch up at once.
    const inTurn = takingTurns();
    const engine = () => import('./engine.ts');
    ctx.provide('sessionSearch', {
      search: (query, options = {}) =>
        inTurn(async () =>
          (await engine()).search(path, ctx.sessionStore, ctx.host.workspace, query, options),
        ),
    });
    ctx.on('session/deleted', async ({ id }) => {
      if (existsSync(path)) await inTurn(async () => (await engine()).erase(path, id));
    });
  },
});
