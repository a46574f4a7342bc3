// A unix socket can be connected to through a read-only mount, so each of the host's has to be covered.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, join, relative, sep } from 'node:path';
import { orNothing } from '../../../util/errors.ts';
import { isWithin } from '../../../util/paths.ts';

/** A container is often handed these from outside, and then its kernel does not list them. */
const FORWARDED = ['/var/run/docker.sock', '/run/podman/podman.sock', '/run/containerd/containerd.sock'];

/** The paths where sockets may be. */
export function hostSockets(env: NodeJS.ProcessEnv): Set<string> {
  const table = orNothing(() => readFileSync('/proc/net/unix', 'utf8')) ?? '';
  const bound = (table.match(/ \/.*/g) ?? []).map((path) => path.slice(1));
  return new Set([...FORWARDED, ...(env.SSH_AUTH_SOCK ? [env.SSH_AUTH_SOCK] : []), ...bound]);
}

/**
 * A desktop makes sockets in its runtime folder all the time. To hide the whole folder covers those to come as well.
 * `programs` are its parts that are on the PATH, as fnm's is. A variable that names a folder with `needed` in it, or
 * one that is not private, is wrong.
 */
export function runtimeFolder(env: NodeJS.ProcessEnv, needed: readonly string[]) {
  const { XDG_RUNTIME_DIR: named = '', PATH = '' } = env;
  const path =
    process.platform === 'linux' && named.startsWith('/') && existsSync(named) && realpathSync(named);
  if (!path || (statSync(path).mode & 0o077) !== 0 || needed.some((each) => isWithin(path, each)))
    return undefined;
  const programs = PATH.split(delimiter)
    .filter((entry) => entry.startsWith('/') && isWithin(named, entry))
    .map((entry) => join(path, relative(named, entry).split(sep)[0] ?? ''))
    .filter((entry) => existsSync(entry) && realpathSync(entry) === entry);
  return { path, programs };
}

/**
 * Root sees into every folder, but in the sandbox it has no power over other users', except the workspace's owner.
 * A socket behind such a folder cannot be reached from there, and cannot be covered either.
 */
export function isOutOfReach(path: string, workspace: string): boolean {
  const folder = dirname(path);
  if (process.getuid?.() !== 0 || folder === path) return false;
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return true;
  const isOwn = stats.uid === 0 || stats.uid === statSync(workspace).uid;
  const searchBit = process.getgroups?.().includes(stats.gid) ? 0o010 : 0o001;
  return (!isOwn && (stats.mode & searchBit) === 0) || isOutOfReach(folder, workspace);
}
