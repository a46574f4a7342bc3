// Read before write: a file may be changed only from the version that this session has last seen.
import { staleVersion, type FileVersion } from '../../../contracts/fs.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    /** The path is relative inside the workspace, which may have been moved by the time of a resume. */
    'fs/observed': FileVersion;
  }
}

export default definePlugin({
  name: 'observation',
  inject: ['host', 'sessions'],
  apply(ctx) {
    const versionsSeen = ctx.sessions.fold({
      init: () => new Map<string, string>(),
      apply: (seen, event) =>
        event.type === 'fs/observed' ? seen.set(event.data.path, event.data.version) : seen,
    });

    ctx.on('fs/observed', ({ session }, file) => {
      const path = displayPath(file.path, ctx.host.workspace);
      if (versionsSeen(session).get(path) === file.version) return;
      session.append('fs/observed', { path, version: file.version });
    });

    ctx.on('fs/before-change', ({ session }, file) => {
      const path = displayPath(file.path, ctx.host.workspace);
      const seen = versionsSeen(session).get(path);
      if (seen === undefined) {
        return new DshError('FS_NOT_OBSERVED', `${path} exists and has not been read. Read it, then retry.`);
      }
      return seen === file.version ? undefined : staleVersion(path);
    });
  },
});
