// One idle shell keeps a session's user, mount and network namespaces alive. Every sandbox of the session starts
// inside them, and so has the same /tmp and loopback. No sandbox can see the keeper.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { OWNER_CAPABILITIES, type SessionNamespaces } from '../../../contracts/namespaces.ts';
import { privatePath } from '../../../shared/policy-paths.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { startHelper, type Helper } from '../../../util/helper-process.ts';
import { displayPath } from '../../../util/paths.ts';
import { fingerprintPrograms, trustedPath } from '../../../util/programs.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { claimCacheLayers } from './cache-layers.ts';
import { KEEPER, NOT_SAVED, STILL_SAVING } from './keeper-script.ts';
import { claimKeptTmp } from './kept-tmp.ts';
import { planMounts } from './mounts.ts';
import { namespaceWithOwner } from './owner.ts';

const NEW_SPACES = ['--mount', '--net', '--propagation', 'slave'];
const WITHOUT = {
  overlay: 'The private /tmp starts empty, because an overlay cannot be mounted on it.',
  loopback: 'Sandboxes share no loopback and no port is forwarded, which takes user namespaces and `ip`.',
};

const joining = (pid: number) => ['nsenter', '--target', String(pid), '--preserve-credentials', '--user'];

async function startKeeper(host: Host, args: readonly string[]): Promise<Helper & { mapsOwner: boolean }> {
  const PATH = trustedPath(host);
  fingerprintPrograms(['unshare', 'nsenter'], PATH);
  const holder = await namespaceWithOwner(host.workspace, PATH);
  const asRoot = holder ? [...joining(holder.pid), 'unshare'] : ['unshare', '--user', '--map-root-user'];
  try {
    const argv = [...asRoot, ...NEW_SPACES, 'sh', '-c', KEEPER, 'dsh-keeper', ...args];
    return { ...(await startHelper(argv, { PATH })), mapsOwner: holder !== undefined };
  } finally {
    await holder?.stop();
  }
}

export async function openNamespaces(
  host: Host,
  caches: readonly string[],
  sessionId: string | undefined,
  warn: (text: string) => void,
): Promise<SessionNamespaces> {
  const folder = makeRunFolder(host.home);
  const kept = sessionId === undefined ? undefined : claimKeptTmp(host, sessionId);
  const store = kept?.folder ?? join(folder, 'layer');
  const inner = join(folder, 'private');
  const sources = { tmp: join(inner, 'tmp'), blank: join(inner, 'blank') };
  const layers = claimCacheLayers(host.workspaceData, caches);
  function release(): void {
    layers.release();
    removeRunFolder(folder);
    kept?.release();
  }

  let keeper: Awaited<ReturnType<typeof startKeeper>> | undefined;
  let failure: string | undefined;
  try {
    const pairs = caches.flatMap((cache, index) => [cache, layers.folders[index] ?? '']);
    keeper = await startKeeper(host, [folder, store, ...pairs]);
    // With this link, the same paths work for dsh and inside the namespaces.
    symlinkSync(`/proc/${keeper.pid}/root${inner}`, inner);
  } catch (error) {
    await keeper?.stop();
    [keeper, failure] = [undefined, messageOf(error)];
    if (failure.includes(STILL_SAVING)) {
      // Its save would replace whatever this run wrote there.
      release();
      throw new DshError('TMP_BUSY', `${STILL_SAVING} Nothing was run. Try again.`);
    }
    if (kept) sources.tmp = kept.files;
    for (const path of [inner, sources.tmp]) mkdirSync(path, { recursive: true });
    writeFileSync(sources.blank, '');
  }
  const aside = keeper?.greeting.match(/aside-\w+/)?.[0];
  if (aside)
    warn(
      `What this session changed in your own files and folders in /tmp is now in ${displayPath(join(store, aside))}. Commands see yours again.`,
    );
  const has = (feature: string) => keeper?.greeting.split(' ').includes(feature) ?? false;
  const copies = new Map(
    caches.flatMap((cache, index) => (has(`cache-${index}`) ? [[cache, join(inner, `cache-${index}`)]] : [])),
  );
  const enter = (...spaces: string[]) => (keeper ? [...joining(keeper.pid), ...spaces] : []);

  return {
    failure,
    tmp: sources.tmp,
    stage: join(inner, 'stage'),
    copies,
    capabilities: keeper?.mapsOwner ? OWNER_CAPABILITIES : [],
    loopback: keeper && has('loopback') ? { pid: keeper.pid, enter: enter('--net') } : undefined,
    limits: Object.entries(WITHOUT).flatMap(([feature, limit]) => (has(feature) ? [] : limit)),
    isOpen: () => keeper?.isRunning() ?? true,
    enter: (network) => enter('--mount', ...(network === 'private' ? ['--net'] : [])),
    mounts: ({ rules }) => planMounts(rules, { ...sources, copies }),
    mirrors(path) {
      if (!keeper || !has('overlay')) return false;
      const layer = `/proc/${keeper.pid}/root${has('memory') ? folder : store}/files`;
      const isIn = (tmp: string) => existsSync(privatePath({ tmp }, path) ?? '');
      return isIn(sources.tmp) && !isIn(layer);
    },
    refresh() {
      kept?.touch();
      if (has('overlay')) keeper?.input.write('\n');
    },
    async close() {
      // Saving takes as long as it takes, and in a container nothing outlives dsh.
      await keeper?.stop({ patiently: has('memory') });
      release();
      if (kept && keeper?.child.exitCode === NOT_SAVED)
        throw new DshError(
          'TMP_NOT_SAVED',
          `What this run wrote to its /tmp could not be saved in ${store}. Is that disk full?`,
        );
    },
  };
}
