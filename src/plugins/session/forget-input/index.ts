// Takes what was typed in a session out of the terminal's input history, when the session is deleted.
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'forget-input',
  inject: ['sessionStore'],
  apply(ctx) {
    ctx.on('session/deleting', async ({ id, workspaceData }) =>
      (await import('./forget.ts')).forgetInput(id, workspaceData, ctx.sessionStore.inspect(id)),
    );
  },
});
