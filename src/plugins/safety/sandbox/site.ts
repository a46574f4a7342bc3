// What a policy needs to know about this machine, and a check, cheap enough for every command, that it is still so.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import type { Rule } from '../../../contracts/rules.ts';
import { realPath } from '../../../util/real-path.ts';
import { cachePlaces } from './caches.ts';
import { homesOnRecord } from './homes.ts';
import type { Protection } from './protection.ts';
import { HIDDEN_IN_HOME, REGISTRY_CONFIG_IN_HOME } from './sensitive.ts';
import { hostSockets } from './sockets.ts';
import { sshIncludes, standInFor } from './stand-ins.ts';

/** All paths are real. */
export interface Site {
  workspace: string;
  userHome: string;
  /** The workspace, the added folders, and their git folders. */
  workFolders: readonly string[];
  /** The user's toolchain caches that exist, and the folder for those that do not. */
  caches: readonly string[];
  ownCache: string;
  protectedPaths: readonly string[];
  /** Those among them that git tracks. */
  tracked: readonly string[];
  hiddenPaths: readonly string[];
  /** Hidden files, and the copies that are shown in their place. */
  standIns: ReadonlyMap<string, string>;
  sockets: readonly string[];
  denied: Readonly<Record<'read' | 'write', readonly string[]>>;
}

const below = (folder: string, names: readonly string[]) => names.map((name) => `${folder}/${name}`);
const resolved = (path: string) => (existsSync(path) ? realpathSync.native(path) : path);
const statOf = (path: string) => (existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined);

/** Tells a file from one that later takes its place. */
function identityOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && `${stats.ino} ${stats.birthtimeMs} ${path}`;
}

const versionsOf = (paths: readonly string[]) => paths.map((path) => statOf(path)?.ctimeMs).join();

export class Survey {
  readonly site: Site;
  readonly #env: NodeJS.ProcessEnv;
  readonly #protection: Protection;
  readonly #watched: string[];
  readonly #seen: Set<string | undefined>;
  readonly #copied: string[];
  readonly #versions: string;

  constructor(host: Host, protection: Protection, deny: readonly Rule[]) {
    const { userHome, roots } = protection;
    const env = host.inheritedEnv;
    const deniedTo = (kind: Rule['kind']) =>
      deny.flatMap((rule) => (rule.kind === kind && 'path' in rule ? rule.path : []));
    const denied = { read: deniedTo('read'), write: deniedTo('write') };
    const guarded = protection.paths();
    // A `.git` folder has to stay writable. It is held in place by the mounts inside it.
    const protectedPaths = guarded
      .filter(({ path, kind }) => kind !== 'git-entry' || statOf(path)?.isFile())
      .map(({ path }) => resolved(path));
    const otherHomes = homesOnRecord(host.workspace)
      .map(resolved)
      .filter((home) => home !== userHome && existsSync(home));
    const stores = [
      realPath(host.home),
      ...[userHome, ...otherHomes].flatMap((home) => below(home, HIDDEN_IN_HOME)),
    ];
    const caches = process.platform === 'linux' ? cachePlaces(userHome, env) : [];
    const sockets = [...hostSockets(env)];

    this.#env = env;
    this.#protection = protection;
    this.#watched = [...stores, ...denied.read, ...denied.write];
    this.#seen = new Set([undefined, ...this.#paths(guarded, sockets).map(identityOf)]);
    this.#copied = [userHome, ...otherHomes].flatMap((home) => below(home, REGISTRY_CONFIG_IN_HOME));
    this.#versions = versionsOf(this.#copied);

    const copyFolder = join(realPath(host.home), 'cache', 'sandbox', 'copies');
    const copies = [
      ...this.#copied.filter(statOf).map((path) => [resolved(path), standInFor(path, copyFolder)] as const),
      ...sshIncludes().map((path) => [resolved(path), standInFor(path, copyFolder, true)] as const),
    ].filter(([path, copy]) => copy === undefined || resolved(copy) !== path);
    this.site = {
      workspace: host.workspace,
      userHome,
      workFolders: [...roots, ...protection.gitFolders()],
      caches: caches.filter((path) => statOf(path)?.isDirectory()).map(resolved),
      ownCache: join(realPath(host.workspaceData), 'caches', 'own'),
      protectedPaths,
      tracked: protectedPaths.filter((path) => existsSync(path) && protection.mustStayFree(path)),
      hiddenPaths: [...stores.map(resolved), ...copies.map(([path]) => path)],
      standIns: new Map(copies.flatMap(([path, copy]) => (copy === undefined ? [] : [[path, copy]]))),
      sockets: sockets.filter((path) => statOf(path)?.isSocket()).map(resolved),
      denied,
    };
  }

  /** A mount covers one file, and not one that appears later or replaces it, as `git config` does. */
  isCurrent(): boolean {
    const { protectedPaths, tracked } = this.site;
    const paths = this.#paths(this.#protection.paths(), hostSockets(this.#env));
    const changedHands = (path: string) =>
      path.endsWith('/.dsh') &&
      existsSync(path) &&
      this.#protection.mustStayFree(path) !== tracked.includes(path);
    return (
      paths.every((path) => this.#seen.has(identityOf(path))) &&
      versionsOf(this.#copied) === this.#versions &&
      !protectedPaths.some(changedHands)
    );
  }

  #paths(guarded: readonly { path: string }[], sockets: Iterable<string>): string[] {
    return [...guarded.map(({ path }) => path), ...this.#watched, ...sockets];
  }
}
