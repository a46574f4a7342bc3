// What the keeper runs, as root of the session's namespaces. Its arguments are a folder to work in, the folder that keeps
// the session's /tmp, and pairs of a cache and its layer. Without `volatile`, ending would wait for the whole disk to
// sync. Where the disk cannot hold a layer, memory does.

/** The exit code if a /tmp that was held in memory could not be saved. */
export const NOT_SAVED = 7;
/** The complaint if an earlier run has not let go of the layer in time. */
export const STILL_SAVING = "An earlier run is still saving this session's /tmp.";

// /dev becomes read-only because root owns its devices, and could change their modes through a sandbox's binds.
const PREPARE = `
mount -t tmpfs -o mode=700 dsh "$1" && cd "$1" && mkdir -p "$2" && exec 9<"$2" || exit
kept=/proc/self/fd/9
mount -o remount,bind,ro /dev`;

// A killed run's keeper may hold the layer for a moment yet, or have died with its save half swapped in. What an earlier
// run did to the user's own files is set aside, since in an overlay it would hide what the user has put there since.
const TMP = `
flock -w 15 -E 75 9
[ $? != 75 ] || { echo "${STILL_SAVING}" >&2; exit 1; }
[ -e $kept/last ] && rmdir $kept/files && { mv $kept/next $kept/files || mv $kept/last $kept/files; }
[ -e $kept/work ] && rm -rf $kept/work
mkdir -p $kept/files $kept/work work private/tmp private/stage && chmod 1777 $kept/files && : >private/blank || exit
for entry in $kept/files/* $kept/files/.[!.]* $kept/files/..?*; do
  if [ -c "$entry" ]; then rm -f "$entry"
  elif [ -e "$entry" ] && [ -e "/tmp/\${entry##*/}" ]; then mv "$entry" "\${aside:=$(mktemp -d $kept/aside-XXXXXX)}/"
  fi
done
tmp() { mount -t overlay -o "userxattr,volatile,lowerdir=/tmp,upperdir=$1/files,workdir=$1/work" dsh private/tmp; }
if tmp $kept; then has=" overlay"
elif cp -a $kept/files . && tmp .; then has=" overlay memory"
else
  [ -z "$aside" ] || { find "$aside" -mindepth 1 -maxdepth 1 -exec mv {} $kept/files/ ';' && rmdir "$aside" && aside=; }
  rm -rf files && mount --bind "$2/files" private/tmp || exit
fi`;

// A small system has no `ip`, so perl may have to make the SIOCSIFFLAGS call.
const LOOPBACK = `
{ ip link set lo up || perl -e 'socket(S, 2, 2, 0) && ioctl(S, 0x8914, $up = pack("a16sx22", "lo", 1)) or die'; } &&
  has="$has loopback"`;

// Links spare their paths the syntax of mount options.
const CACHES = `
shift 2
overlay() { mount -t overlay -o "userxattr,volatile,lowerdir=$1/lower,upperdir=$2/upper,workdir=$2/work" dsh "private/$1"; }
cache() {
  mkdir -p "$1/upper" "$1/work" "private/$1" && ln -s "$2" "$1/lower" && ln -s "$3" "$1/layer" || return
  { rm -rf "$3/work" && mkdir "$3/work" && overlay "$1" "$1/layer" || overlay "$1" "$1"; } && printf ' %s' "$1"
}
has="$has$(n=0; while [ $# -gt 0 ]; do cache "cache-$n" "$1" "$2" & n=$((n + 1)); shift 2; done; wait)"`;

// A remount makes the overlay forget what it has cached of the host's files.
const SERVE = `
echo "ready$has \${aside##*/}"
while read -r _; do for point in private/tmp private/cache-*; do mount -o remount "$point"; done; done`;

// The earlier save stays until the new one is whole. Devices mark deletions, and not every disk takes them.
const END = `
rm -rf cache-*/layer/work $kept/work $kept/next $kept/last
[ -d files ] || exit 0
find files -type c -delete
cp -a files $kept/next && mv $kept/files $kept/last && mv $kept/next $kept/files ||
  { rm -rf $kept/next; exit ${NOT_SAVED}; }
rm -rf $kept/last`;

export const KEEPER = PREPARE + TMP + LOOPBACK + CACHES + SERVE + END;
