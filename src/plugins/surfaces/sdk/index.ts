// `dsh --profile sdk`: the SDK as JSON-RPC 2.0 on stdio, for programs in any language.
import { definePlugin } from '../../../kernel/index.ts';
import { keepPace } from '../../../shared/pace.ts';
import { UsageError } from '../../../util/errors.ts';
import { methodsFor } from './methods.ts';
import { Peer } from './peer.ts';

export default definePlugin({
  name: 'sdk',
  inject: ['host', 'conversations', 'tools'],
  apply(ctx) {
    ctx.provide('surface', {
      async run({ notices, signal, sessionId, prompt, command }) {
        if (prompt ?? command)
          throw new UsageError(
            'USAGE',
            'The sdk profile takes its prompts and sessions as JSON-RPC on stdin.',
          );
        keepPace(ctx);
        const peer = new Peer();
        const { methods, close } = methodsFor(ctx, peer, sessionId);
        for (const notice of notices) peer.notify('notice', notice);
        await peer.serve(methods, signal, close);
        return 0;
      },
    });
  },
});
