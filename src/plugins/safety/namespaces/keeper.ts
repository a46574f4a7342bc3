// One idle shell keeps a session's user, mount and network namespaces alive. Every sandbox of the session starts
// inside them, and so has the same /tmp and loopback. No sandbox can see the keeper.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import type { SessionNamespaces } from '../../../contracts/namespaces.ts';
import { messageOf } from '../../../util/errors.ts';
import { startHelper, type Helper } from '../../../util/helper-process.ts';
import { fingerprintPrograms, trustedPath } from '../../../util/programs.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { planMounts } from './mounts.ts';

// A small system has no `ip`, so perl may have to make the SIOCSIFFLAGS call. /dev becomes read-only because
// root owns its devices, and could change their modes through a sandbox's binds. A remount makes the overlay
// forget what it has cached of the host's files.
const KEEPER = `
mount -t tmpfs -o mode=700 dsh "$1" && cd "$1" || exit
mkdir -p upper work private/tmp private/stage && chmod 1777 upper private/tmp && : >private/blank || exit
mount -o remount,bind,ro /dev
mount -t overlay -o userxattr,lowerdir=/tmp,upperdir=upper,workdir=work dsh private/tmp && has="$has overlay"
{ ip link set lo up || perl -e 'socket(S, 2, 2, 0) && ioctl(S, 0x8914, $up = pack("a16sx22", "lo", 1)) or die'; } &&
  has="$has loopback"
echo "ready$has"
while read -r _; do mount -o remount private/tmp; done`;

async function startKeeper(folder: string, PATH: string): Promise<Helper> {
  fingerprintPrograms(['unshare', 'nsenter'], PATH);
  const unshare = ['unshare', '--user', '--map-root-user', '--mount', '--net', '--propagation', 'slave'];
  return startHelper([...unshare, 'sh', '-c', KEEPER, 'dsh-keeper', folder], { PATH });
}

export async function openNamespaces(host: Host): Promise<SessionNamespaces> {
  const folder = makeRunFolder(host.home);
  const inner = join(folder, 'private');
  const sources = { tmp: join(inner, 'tmp'), blank: join(inner, 'blank') };
  let keeper: Helper | undefined;
  let failure: string | undefined;
  try {
    keeper = await startKeeper(folder, trustedPath(host));
    // With this link, the same paths work for dsh and inside the namespaces.
    symlinkSync(`/proc/${keeper.pid}/root${inner}`, inner);
  } catch (error) {
    await keeper?.stop();
    [keeper, failure] = [undefined, messageOf(error)];
    mkdirSync(sources.tmp, { recursive: true });
    writeFileSync(sources.blank, '');
  }
  const has = (feature: string) => keeper?.greeting.includes(feature) ?? false;

  return {
    failure,
    tmp: sources.tmp,
    stage: join(inner, 'stage'),
    hasLoopback: has('loopback'),
    limits: [
      ...(has('overlay')
        ? []
        : ['The private /tmp starts empty, because an overlay cannot be mounted on it.']),
      ...(has('loopback') ? [] : ['Sandboxes share no loopback, which takes user namespaces and `ip`.']),
    ],
    isOpen: () => keeper?.isRunning() ?? true,
    enter(network) {
      if (!keeper) return [];
      const spaces = ['--user', '--mount', ...(network === 'private' ? ['--net'] : [])];
      return ['nsenter', '--target', String(keeper.pid), '--preserve-credentials', ...spaces];
    },
    mounts: ({ rules }) => planMounts(rules, sources),
    refresh() {
      if (has('overlay')) keeper?.input.write('\n');
    },
    async close() {
      await keeper?.stop();
      removeRunFolder(folder);
    },
  };
}
