// Keeps each session as `$DSH_HOME/workspaces/<name>-<hash>/<id>.jsonl`.
import { definePlugin } from '../../../kernel/index.ts';
import { JsonlStore } from './store.ts';

export default definePlugin({
  name: 'session-store',
  inject: ['host'],
  apply(ctx) {
    ctx.provide('sessionStore', new JsonlStore(ctx));
  },
});
