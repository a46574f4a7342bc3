// One session as an editor sees it, in the Agent Client Protocol. An editor's sessions may lie in different folders,
// so server.ts stands above the trees, and gives each session one with this plugin in it.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { UsageError } from '../../../util/errors.ts';
import { openSession, type EditorSession, type Opening } from './session.ts';

const KINDS = [
  'read',
  'edit',
  'delete',
  'move',
  'search',
  'execute',
  'think',
  'fetch',
  'switch_mode',
] as const;

declare module '../../../kernel/declarations.ts' {
  interface Services {
    acp: { open(opening: Opening): Promise<EditorSession> };
  }
}

export default definePlugin({
  name: 'acp',
  inject: ['host', 'conversations', 'agents', 'llm'],
  Config: v.strictObject({ kinds: v.optional(v.record(v.string(), v.picklist(KINDS)), {}) }),
  apply(ctx, { kinds }) {
    ctx.provide('acp', { open: (opening) => openSession(ctx, opening, kinds) });
    ctx.provide('surface', {
      run: () => Promise.reject(new UsageError('USAGE', 'To serve an editor, run "dsh acp".')),
    });
  },
});
