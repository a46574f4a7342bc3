import * as v from 'valibot';
import { reading } from '../../../contracts/fs.ts';
import { MAX_IMAGE_BYTES } from '../../../contracts/images.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { expandPath } from '../../../util/real-path.ts';

export default definePlugin({
  name: 'read-image',
  inject: ['host', 'tools', 'fs', 'images'],
  apply(ctx) {
    const { workspace } = ctx.host;
    ctx.tools.register({
      name: 'read_image',
      description: 'Look at a PNG, JPEG, GIF or WebP file.',
      parameters: v.object({ file_path: v.pipe(v.string(), v.nonEmpty()) }),
      isConcurrencySafe: () => true,
      escalation: ({ file_path }, agent) => reading(ctx.fs, agent, file_path),
      async execute(_, run) {
        const model = run.agent.session.last('request/context')?.data;
        // An attachment stays in the conversation, where a later model may see it.
        if (!run.isAttachment && !model?.images) {
          const message = `${model?.model ?? 'This model'} is not known to see images. The user can pick another model, or set "images: true" for this one in config.`;
          throw new DshError('NO_VISION', message);
        }
        const [path] = run.escalation.reads;
        const { bytes } = await ctx.fs.read(run, path, 0, MAX_IMAGE_BYTES + 1);
        return ctx.images.add(bytes, displayPath(path, workspace));
      },
      render: ({ name, width, height }) => `${name}, shown at ${width}×${height}`,
      images: (image) => [image],
      presentCall: ({ file_path }) => ({
        verb: 'Viewed',
        subject: displayPath(expandPath(file_path, workspace), workspace),
        quiet: true,
      }),
      presentResult: ({ width, height }) => ({ detail: `${width}×${height}` }),
    });
  },
});
