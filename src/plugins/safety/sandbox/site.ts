// What a policy needs to know about this machine, and a check, cheap enough for every command, that it is still so.
import { existsSync, readFileSync, statSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import type { Rule } from '../../../contracts/rules.ts';
import { ifExists } from '../../../util/errors.ts';
import { isWithin } from '../../../util/paths.ts';
import { realPath } from '../../../util/real-path.ts';
import { cachePlaces } from './caches.ts';
import { finderOf, resolved, statOf } from './presence.ts';
import type { Protection } from './protection.ts';
import { HIDDEN_IN_HOME, PROTECTED_IN_HOME, REGISTRY_CONFIG_IN_HOME } from './sensitive.ts';
import { hostSockets, isOutOfReach, runtimeFolder } from './sockets.ts';
import { standInsFor } from './stand-ins.ts';

export type Site = ReturnType<typeof surveySite>;

/** The user's home on record, which ssh uses whatever `HOME` says, and for root that of the workspace's owner. */
function homesOnRecord(workspace: string): string[] {
  const uid = process.getuid?.();
  if (uid === undefined) return [];
  const ids = [uid, ...(uid === 0 ? [statSync(workspace).uid] : [])].map(String);
  const accounts = (ifExists(() => readFileSync('/etc/passwd', 'utf8')) ?? '').split('\n');
  return accounts.flatMap((line) => {
    const [, , id = '', , , home = ''] = line.split(':');
    return ids.includes(id) && /^\/./.test(home) ? resolved(home) : [];
  });
}

/** All paths are real. */
export function surveySite(host: Host, protection: Protection, deny: readonly Rule[]) {
  const { workspace, inheritedEnv: env } = host;
  const { userHome, roots, indexes } = protection;
  const dshHome = realPath(host.home);
  const deniedTo = (kind: Rule['kind']) =>
    deny.flatMap((rule) => (rule.kind === kind && 'path' in rule ? rule.path : []));
  const denied = { read: deniedTo('read'), write: deniedTo('write') };
  const homes = [...new Set([userHome, ...homesOnRecord(workspace)])];
  const inHomes = (names: readonly string[]) =>
    homes.flatMap((home) => names.map((name) => `${home}/${name}`));
  const configs = new Set(inHomes(REGISTRY_CONFIG_IN_HOME));
  const finders = homes.map((home) =>
    finderOf(home, [
      ...HIDDEN_IN_HOME,
      ...REGISTRY_CONFIG_IN_HOME,
      ...(home === userHome ? PROTECTED_IN_HOME : []),
    ]),
  );

  /** Of all the paths that take a mount, those that exist. */
  function look(): Map<string, Stats> {
    const found = new Map<string, Stats>();
    const guarded = protection.inProject().map(({ path }) => path);
    for (const path of [...guarded, dshHome, ...denied.read, ...denied.write, ...hostSockets(env)]) {
      const stats = statOf(path);
      if (stats) found.set(path, stats);
    }
    for (const find of finders) find(found);
    return found;
  }

  // First, so that whatever changes during the survey makes it stale.
  const seen = look();

  /** A mount covers one file, and not one that appears later or replaces it. A stand-in is stale after any edit. */
  function wasSeen([path, now]: [string, Stats]): boolean {
    const then = seen.get(path);
    const time = configs.has(path) ? 'ctimeMs' : 'birthtimeMs';
    return then?.ino === now.ino && then[time] === now[time];
  }

  // A `.git` folder has to stay writable. It is held in place by the mounts inside it.
  const protectedPaths = [...protection.inProject(), ...protection.inHome]
    .filter(({ path, kind }) => kind !== 'git-entry' || seen.get(path)?.isFile())
    .map(({ path }) => resolved(path));
  const tracked = protectedPaths.filter((path) => protection.mustStayFree(path));
  const dotFolders = protectedPaths.filter((path) => path.endsWith('/.dsh'));
  const changedHands = (path: string) =>
    existsSync(path) && protection.mustStayFree(path) !== tracked.includes(path);

  const standIns = standInsFor(
    [...configs].filter((path) => seen.has(path)),
    join(dshHome, 'cache', 'sandbox', 'copies'),
  );
  const stores = inHomes(HIDDEN_IN_HOME).map((path) => (seen.has(path) ? resolved(path) : path));
  const hiddenPaths = [dshHome, ...stores, ...standIns.keys()];
  const trackable = [...hiddenPaths, ...denied.read].filter(
    (path) => protection.reach.some((folder) => isWithin(folder, path)) && existsSync(path),
  );
  const trackedNow = () => trackable.flatMap((path) => indexes.filesIn(path));
  const hiddenTracked = trackedNow();
  const sockets = [...hostSockets(env)].filter((path) => statOf(path)?.isSocket()).map(resolved);
  const caches = process.platform === 'linux' ? cachePlaces(userHome, env) : [];

  return {
    workspace,
    userHome,
    /** The workspace, the added folders, and their git folders. */
    workFolders: [...roots, ...protection.gitFolders()],
    /** The user's toolchain caches that exist, and the folder for those that do not. */
    caches: caches.filter((path) => statOf(path)?.isDirectory()).map(resolved),
    ownCache: join(realPath(host.workspaceData), 'caches', 'own'),
    protectedPaths,
    /** Those among them that git tracks. */
    tracked,
    hiddenPaths,
    /** The files in them, and in what is denied, that git tracks. */
    hiddenTracked,
    standIns,
    sockets: sockets.filter((path) => !isOutOfReach(path, workspace)),
    runtime: runtimeFolder(env, ['/tmp', userHome, dshHome, process.execPath, ...roots]),
    deny,
    denied,
    isCurrent: () =>
      [...look()].every(wasSeen) &&
      !dotFolders.some(changedHands) &&
      trackedNow().join() === hiddenTracked.join(),
  };
}
