// What programs need of macOS whatever the policy. The keychain, the pasteboard, Apple events, Launch Services and
// launchd are left out, since each gives secrets away or starts a program outside the sandbox.
import { wordsIn } from '../../../util/text.ts';

const each = (filter: string, names: string, prefix = '') =>
  wordsIn(names)
    .map((name) => `(${filter} "${prefix}${name}")`)
    .join(' ');
const lookUp = (names: string) => `(allow mach-lookup ${each('global-name', names, 'com.apple.')})`;

const SERVICES = `system.opendirectoryd.libinfo system.opendirectoryd.membership bsd.dirhelper
  system.logger logd system.notification_center PowerManagement.control FSEvents`;
const NETWORK_SERVICES = `SystemConfiguration.configd SystemConfiguration.DNSConfiguration dnssd.service
  networkd trustd trustd.agent ocspd`;

/** Not all of `kern.`, which holds the arguments and the environment of other processes. */
const SETTING_PREFIXES = 'hw. machdep.cpu. kern.os kern.max kern.proc.pid. kern.proc.pgrp. net.routetable.';
const SETTINGS = `kern.argmax kern.boottime kern.hostname kern.ngroups kern.secure_kernel kern.usrstack64
  kern.version kern.ipc.somaxconn sysctl.proc_cputype sysctl.proc_translated vm.loadavg`;

export const BASE = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork)',
  // The default does not cover this one.
  '(deny process-info*)',
  '(allow process-info* (target same-sandbox))',
  '(allow signal (target same-sandbox))',
  `(allow sysctl-read ${each('sysctl-name-prefix', SETTING_PREFIXES)} ${each('sysctl-name', SETTINGS)})`,
  // Java asks for the processor's type by writing to it.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  '(allow ipc-posix-sem)',
  '(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple."))',
  '(allow system-socket (socket-domain AF_UNIX))',
  lookUp(SERVICES),
];

const DEVICE_FILTERS = [
  each('literal', 'null zero random urandom stdin stdout stderr ptmx dtracehelper autofs_nowait', '/dev/'),
  '(subpath "/dev/fd")',
  // Only terminals that were opened in the sandbox carry the extension. The user's own does not.
  '(require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty"))',
].join(' ');

/** They follow the policy's rules, which hide all of /dev. */
export const DEVICES = [
  '(allow pseudo-tty)',
  '(allow file-read* (literal "/dev"))',
  `(allow file-read* file-write-data file-ioctl ${DEVICE_FILTERS})`,
];

/** An outbound rule has to name the remote end: every socket's local end can pass for `localhost`. */
export const LOOPBACK = [
  '(allow network-bind network-inbound (local ip "localhost:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];

/** Still no unix socket of the host's, but for the resolver's. */
export const NETWORK = [
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  '(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
  lookUp(NETWORK_SERVICES),
];
