// Saves an overlong tool result in a file, and leaves the model its head, its tail and the path.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { omissionNotice, RESULT_LIMIT_BYTES, savedOutputFolder } from '../../../contracts/spill.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { randomId } from '../../../util/ids.ts';
import { headOf, tailOf } from '../../../util/text.ts';

function save(folder: string, bytes: Buffer): string | undefined {
  const path = join(folder, `${randomId()}.txt`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(path, bytes, { mode: 0o600 });
    return path;
  } catch {
    return undefined; // The excerpt is still worth having.
  }
}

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
        const path = save(savedOutputFolder(ctx.host, call.agent.id), bytes);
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
