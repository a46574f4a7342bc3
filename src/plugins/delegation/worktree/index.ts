// A child in this process that works in a git worktree, on a branch of its own.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'subagent-worktree',
  inject: ['host', 'loader', 'subagents', 'permissions', 'sessionStore'],
  /** The ids of rows that the child's tree does without. */
  Config: v.strictObject({ omit: v.optional(v.array(v.string()), []) }),
  apply(ctx, { omit }) {
    ctx.subagents.registerProvider({
      name: 'worktree',
      open: async (request, id) => (await import('./open.ts')).open(ctx, omit, request, id),
      whereabouts: async (id) => (await import('./open.ts')).whereabouts(ctx, id),
    });
  },
});
