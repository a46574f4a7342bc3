// Landlock alone can neither hide a path below an allowed one nor stop chmod, so a new root is built first.
import { grantArgs, launcherPath } from '@deepseek-ai/node-addon-landlock-run';
import { keepingOnly, type Mount, type SessionNamespaces } from '../../../contracts/namespaces.ts';
import type { SandboxPolicy } from '../../../contracts/sandbox.ts';

export const LAUNCHER = launcherPath();
/** The policy may hide the place where it is installed. */
const LAUNCHER_INSIDE = '/dev/.landlock-run';

/** Takes the new root, then a step, a source and a target for each mount, then `--` and the command. */
const BUILD_ROOT = `
set -e
root=$1
shift

rw() {
  if [[ -d $1 ]]; then [[ -d $2 ]] || mkdir -p "$2"
  elif [[ ! -e $2 ]]; then mkdir -p "$(dirname "$2")" && : >"$2"
  fi
  mount --rbind "$1" "$2"
}
seal() { mount -o remount,bind,ro "$2"; }
ro() {
  rw "$@" && seal "$@" || exit
  # A mount below that cannot be sealed is one that cannot be reached. Landlock covers it besides.
  while read -r _ _ _ _ point options _; do
    printf -v point %b "\${point//\\\\/\\\\0}"
    [[ $point == "$root"/@(proc|dev)?(/*) || $point != "$2"/* || $options == ro* ]] || seal - "$point" 2>&- || :
  done <<<"$(</proc/self/mountinfo)"
}
empty() { mkdir -p "$2" && mount -t tmpfs -o mode=755 dsh "$2" || exit; }
proc() { mount -t proc -o nosuid,nodev,noexec proc "$2"; }
dev() {
  empty "$@"
  mkdir "$2/pts" "$2/shm"
  for name in null zero full random urandom tty; do : >"$2/$name"; mount --bind "/dev/$name" "$2/$name"; done
  mount -t devpts -o newinstance,ptmxmode=666,mode=620 devpts "$2/pts"
  ln -s pts/ptmx /proc/self/fd "$2"
  ln -s fd/0 "$2/stdin"; ln -s fd/1 "$2/stdout"; ln -s fd/2 "$2/stderr"
}

while [[ $1 != -- ]]; do
  "$1" "$2" "$root\${3%/}"
  shift 3
done
shift
cd "$root"
pivot_root . .
umount --lazy --no-canonicalize .
cd /
exec "$@"`;

const stepFor = (mount: Mount): string[] =>
  mount.kind === 'bind'
    ? [mount.writable ? 'rw' : 'ro', mount.source, mount.target]
    : [mount.kind, '-', mount.target];

export function commandLine(spaces: SessionNamespaces, policy: SandboxPolicy): string[] {
  const mounts = spaces.mounts(policy);
  const isWritable = (mount: Mount) => mount.kind === 'dev' || (mount.kind === 'bind' && mount.writable);
  const readWrite = [
    ...mounts.filter(isWritable).map(({ target }) => target),
    ...policy.rules.filter(({ pipes }) => pipes).map(({ path }) => path),
  ];
  const [uid, gid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];
  return [
    ...spaces.enter(policy.network ? 'host' : 'private'),
    ...['setpriv', '--pdeathsig', 'KILL', 'unshare', '--mount', '--ipc', '--pid', '--fork', '--kill-child'],
    ...['bash', '--norc', '-O', 'extglob', '-c', BUILD_ROOT, 'dsh-landlock', spaces.stage],
    ...mounts.flatMap(stepFor),
    ...['ro', LAUNCHER, LAUNCHER_INSIDE],
    ...mounts.flatMap(({ kind, target }) => (kind === 'empty' ? ['seal', '-', target] : [])),
    '--',
    // The user's own id again, in a namespace that has no power over the mounts.
    ...(spaces.capabilities.length > 0
      ? []
      : ['unshare', '--user', `--map-user=${uid}`, `--map-group=${gid}`]),
    ...(uid === 0 ? keepingOnly(spaces.capabilities) : []),
    ...[LAUNCHER_INSIDE, ...grantArgs({ readOnly: ['/'], readWrite }), '--'],
  ];
}
