// One idle shell keeps a session's user, mount and network namespaces alive. Every sandbox of the session starts
// inside them, and so has the same /tmp and loopback. No sandbox can see the keeper.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { OWNER_CAPABILITIES, type SessionNamespaces } from '../../../contracts/namespaces.ts';
import { privatePath } from '../../../shared/policy-paths.ts';
import { messageOf } from '../../../util/errors.ts';
import { startHelper, type Helper } from '../../../util/helper-process.ts';
import { fingerprintPrograms, trustedPath } from '../../../util/programs.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { claimCacheLayers } from './cache-layers.ts';
import { claimKeptTmp } from './kept-tmp.ts';
import { planMounts } from './mounts.ts';
import { namespaceWithOwner } from './owner.ts';

// A small system has no `ip`, so perl may have to make the SIOCSIFFLAGS call. /dev becomes read-only because
// root owns its devices, and could change their modes through a sandbox's binds. A remount makes the overlay
// forget what it has cached of the host's files.
//
// The second argument is the layer of /tmp, which a killed run's keeper may hold for a moment yet. The others are pairs
// of a cache and its layer. Links spare their paths the syntax of mount options. Without `volatile`, ending would wait
// for the whole disk to sync. Where the disk cannot hold a layer, memory does, and that of /tmp is saved at the end, in a
// subshell that goes on if dsh stops waiting.
const KEEPER = `
mount -t tmpfs -o mode=700 dsh "$1" && cd "$1" && mkdir -p "$2" && exec 9<"$2" || exit
kept=/proc/self/fd/9
flock -w 15 9
[ -e $kept/work ] && rm -rf $kept/work
mkdir -p $kept/files $kept/work work private/tmp private/stage && chmod 1777 $kept/files && : >private/blank || exit
mount -o remount,bind,ro /dev
tmp() { mount -t overlay -o "userxattr,volatile,lowerdir=/tmp,upperdir=$1/files,workdir=$1/work" dsh private/tmp; }
if tmp $kept; then has=" overlay"
elif cp -a $kept/files . && tmp .; then has=" overlay memory"
else rm -rf files && mount --bind "$2/files" private/tmp || exit
fi
{ ip link set lo up || perl -e 'socket(S, 2, 2, 0) && ioctl(S, 0x8914, $up = pack("a16sx22", "lo", 1)) or die'; } &&
  has="$has loopback"
shift 2
overlay() { mount -t overlay -o "userxattr,volatile,lowerdir=$1/lower,upperdir=$2/upper,workdir=$2/work" dsh "private/$1"; }
cache() {
  mkdir -p "$1/upper" "$1/work" "private/$1" && ln -s "$2" "$1/lower" && ln -s "$3" "$1/layer" || return
  { rm -rf "$3/work" && mkdir "$3/work" && overlay "$1" "$1/layer" || overlay "$1" "$1"; } && printf ' %s' "$1"
}
has="$has$(n=0; while [ $# -gt 0 ]; do cache "cache-$n" "$1" "$2" & n=$((n + 1)); shift 2; done; wait)"
echo "ready$has"
while read -r _; do for point in private/tmp private/cache-*; do mount -o remount "$point"; done; done
rm -rf cache-*/layer/work $kept/work
[ -d files ] && (rm -rf $kept/files; cp -a files $kept/) & wait`;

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
): Promise<SessionNamespaces> {
  const folder = makeRunFolder(host.home);
  const kept = sessionId === undefined ? undefined : claimKeptTmp(host.home, sessionId);
  const inner = join(folder, 'private');
  const sources = { tmp: join(inner, 'tmp'), blank: join(inner, 'blank') };
  const layers = claimCacheLayers(host.workspaceData, caches);
  let keeper: Awaited<ReturnType<typeof startKeeper>> | undefined;
  let failure: string | undefined;
  try {
    const pairs = caches.flatMap((cache, index) => [cache, layers.folders[index] ?? '']);
    keeper = await startKeeper(host, [folder, kept?.folder ?? join(folder, 'layer'), ...pairs]);
    // With this link, the same paths work for dsh and inside the namespaces.
    symlinkSync(`/proc/${keeper.pid}/root${inner}`, inner);
  } catch (error) {
    await keeper?.stop();
    [keeper, failure] = [undefined, messageOf(error)];
    if (kept) sources.tmp = kept.files;
    for (const path of [inner, sources.tmp]) mkdirSync(path, { recursive: true });
    writeFileSync(sources.blank, '');
  }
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
      if (!keeper || !kept || !has('overlay')) return false;
      const layer = has('memory') ? `/proc/${keeper.pid}/root${folder}/files` : kept.files;
      const isIn = (tmp: string) => existsSync(privatePath({ tmp }, path) ?? '');
      return isIn(sources.tmp) && !isIn(layer);
    },
    refresh() {
      kept?.touch();
      if (has('overlay')) keeper?.input.write('\n');
    },
    async close() {
      await keeper?.stop();
      layers.release();
      removeRunFolder(folder);
      await kept?.release();
    },
  };
}
