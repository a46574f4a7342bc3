// Lets the model call its tools from a script, so that only what the script makes of their results comes back.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'code-mode',
  inject: ['tools', 'systemPrompt', 'scripts'],
  Config: v.strictObject({ mode: v.optional(v.picklist(['native', 'code', 'both']), 'native') }),
  async apply(ctx, { mode }) {
    if (mode !== 'native') (await import('./offer.ts')).offerScripts(ctx, mode === 'code');
  },
});
