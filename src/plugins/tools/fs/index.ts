// The files of this machine, as the session's sandbox shows them.
import { lstatSync, readdirSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { staleVersion, type FileSystem } from '../../../contracts/fs.ts';
import { denialNotice, type Caller } from '../../../contracts/sandbox.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { withPinned } from './pin.ts';
import { infoOf, readRange } from './read.ts';
import { resolvePath } from './resolve.ts';
import { createFile, replaceFile } from './write.ts';

type Access = 'read' | 'write';
type Use = Access | 'create';

const howToAsk = (access: Access, path: string) =>
  access === 'write'
    ? `${path} cannot be written. If the task needs it, retry with sandbox_permissions and a justification; the user is asked.`
    : `${path} is hidden. If the task needs it, use bash with grants ["read(${path})"] and a justification; the user is asked.`;

/** A system error names the path on the host, which means nothing to the model. */
function explain(error: unknown, path: string): unknown {
  if (!(error instanceof Error && 'errno' in error && typeof error.errno === 'number')) return error;
  if (codeOf(error) === 'ENOENT') return new DshError('FS_NOT_FOUND', `${path} does not exist.`);
  if (codeOf(error) === 'ENOTDIR') {
    return new DshError('FS_NOT_FOUND', `${path} cannot exist, because one of its folders is a file.`);
  }
  if (codeOf(error) === 'EEXIST') return staleVersion(path);
  const reason = getSystemErrorMap().get(error.errno)?.[1] ?? error.message;
  return new DshError('FS_IO_ERROR', `Cannot use ${path}: ${reason}.`, { cause: error });
}

const ifMissing =
  <T>(fallback: T) =>
  (error: unknown): T => {
    if (codeOf(error) === 'FS_NOT_FOUND') return fallback;
    throw error;
  };

const statOf = (path: string) => infoOf(lstatSync(path, { bigint: true }));

export default definePlugin({
  name: 'fs',
  inject: ['host', 'sandbox', 'permissions'],
  apply(ctx) {
    const { host, sandbox, permissions } = ctx;
    const shown = (path: string) => displayPath(path, host.workspace);

    /** Runs `work` on the host's copy of `path`, if the policy allows it. */
    async function reach<T>(caller: Caller, use: Use, path: string, work: (pinned: string) => T): Promise<T> {
      const access = use === 'create' ? 'write' : use;
      if (!sandbox.permits(caller, access, path)) {
        const notice = denialNotice(permissions.preset(caller.agent).sandbox);
        throw new DshError('SANDBOX_DENIED', `${notice}\n${howToAsk(access, path)}`);
      }
      const onHost = await sandbox.hostPath(caller, path);
      try {
        return withPinned(onHost, use === 'create', work, () => staleVersion(shown(path)));
      } catch (error) {
        throw explain(error, shown(path));
      }
    }

    const fs: FileSystem = {
      resolve: (caller, path) =>
        resolvePath(host.workspace, path, (step) => sandbox.hostPath(caller, step)).catch(
          (error: unknown) => {
            throw explain(error, path);
          },
        ),
      permits: (caller, access, path) => sandbox.permits(caller, access, path),
      isPrivate: async (caller, path) => (await sandbox.hostPath(caller, path)) !== path,
      stat: (caller, path) => reach(caller, 'read', path, statOf).catch(ifMissing(undefined)),
      list: (caller, path) =>
        reach(caller, 'read', path, (folder) => readdirSync(folder)).catch(ifMissing([])),
      read: (caller, path, start, length) =>
        reach(caller, 'read', path, (file) => readRange(file, shown(path), start, length)),
      write: (caller, path, bytes, replaces) =>
        reach(caller, replaces === undefined ? 'create' : 'write', path, (file) => {
          if (replaces === undefined) createFile(file, bytes);
          else replaceFile(file, shown(path), bytes, replaces);
          return statOf(file);
        }),
    };
    ctx.provide('fs', fs);
  },
});
