// One session as an editor sees it, in the Agent Client Protocol. An editor's sessions may lie in different folders,
// so server.ts stands above the trees, and gives each session one with this plugin in it.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { UsageError } from '../../../util/errors.ts';
import { EditorSession, type Opening } from './session.ts';

const Kind = v.picklist([
  'read',
  'edit',
  'delete',
  'move',
  'search',
  'execute',
  'think',
  'fetch',
  'switch_mode',
]);

declare module '../../../kernel/declarations.ts' {
  interface Services {
    acp: { open(opening: Opening): Promise<EditorSession> };
  }
}

export default definePlugin({
  name: 'acp',
  inject: ['host', 'conversations', 'llm'],
  Config: v.strictObject({ kinds: v.optional(v.record(v.string(), Kind), {}) }),
  apply(ctx, { kinds }) {
    ctx.provide('acp', { open: (opening) => new EditorSession(ctx, opening, kinds).open() });
    ctx.provide('surface', {
      run: () => Promise.reject(new UsageError('USAGE', 'To serve an editor, run "dsh acp".')),
    });
  },
});
