// Saves an overlong tool result in a file, and leaves the model its head, its tail and the path.
import * as v from 'valibot';
import { omissionNotice, RESULT_LIMIT_BYTES, saveOutput } from '../../../contracts/spill.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { headOf, tailOf } from '../../../util/text.ts';

export default definePlugin({
  name: 'spill',
  inject: ['host'],
  Config: v.strictObject({
    maxBytes: v.optional(v.pipe(v.number(), v.integer(), v.minValue(2000)), RESULT_LIMIT_BYTES),
  }),
  apply(ctx, { maxBytes }) {
    ctx.on(
      'tools/post-execute',
      async ({ call, tool }, next) => {
        const result = await next();
        if ((tool?.boundedOutput && !result.error) || Buffer.byteLength(result.text) <= maxBytes)
          return result;
        const bytes = Buffer.from(result.text);
        const path = saveOutput(ctx.host, call.agent.id, bytes);
        const half = Math.floor((maxBytes - Buffer.byteLength(omissionNotice(bytes.length, path))) / 2);
        const [head, tail] = [headOf(bytes, half), tailOf(bytes, half)];
        return {
          ...result,
          text: head + omissionNotice(bytes.length - Buffer.byteLength(head + tail), path) + tail,
        };
      },
      { prepend: true },
    );
  },
});
