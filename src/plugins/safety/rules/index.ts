// Applies the allow and deny rules to every tool call.
import * as v from 'valibot';
import { parseRule } from '../../../contracts/rules.ts';
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'rules',
  inject: ['host', 'permissions'],
  Config: v.strictObject({
    allow: v.optional(v.array(v.string()), []),
    deny: v.optional(v.array(v.string()), []),
  }),
  apply(ctx, config) {
    for (const text of [...config.allow, ...config.deny]) parseRule(text, ctx.host.workspace);
    ctx.on('tools/pre-execute', async (call, next) => {
      const decision = await next();
      const isWaived = decision.kind === 'ask' && ctx.permissions.preset(call.agent).approval === 'never';
      return isWaived ? { kind: 'allow' } : decision;
    });
  },
});
