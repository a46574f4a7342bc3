// The backend for machines without bubblewrap: util-linux makes the mounts, and Landlock locks them in.
import { definePlugin } from '../../../kernel/index.ts';
import { fingerprintPrograms, trustedPath } from '../../../util/programs.ts';

const UTIL_LINUX = ['unshare', 'nsenter', 'mount', 'umount', 'pivot_root', 'setpriv'];

const MISSING_WITHOUT_NAMESPACES = [
  'Commands can use the network, and every port and unix socket of this machine. Through a socket they may run anything.',
  "Commands can change git's config and hooks, .dsh, and what write(PATH) denies inside the workspace.",
  'Commands can change the permissions and times of any of your files, and see the names of hidden ones.',
  "Commands and file tools write to this machine's own /tmp.",
  'Commands can see and signal your other processes, and a daemon that one starts outlives dsh.',
];

export default definePlugin({
  name: 'landlock',
  inject: ['host', 'sandbox', 'namespaces'],
  apply({ host, sandbox, namespaces }) {
    if (process.platform !== 'linux') return;
    const load = () => import('./command-line.ts');
    sandbox.registerBackend({
      name: 'landlock',
      rank: 20,
      remedy: 'It needs Linux 5.13 or newer, util-linux, and the right to create user namespaces.',
      fingerprint: async () =>
        fingerprintPrograms([...UTIL_LINUX, (await load()).LAUNCHER], trustedPath(host)),
      async open(caches, sessionId) {
        const { commandLine } = await load();
        const spaces = await namespaces.open(caches, sessionId);
        if (spaces.failure === undefined)
          return { ...spaces, wrap: (policy, argv) => [...commandLine(spaces, policy), ...argv] };
        await spaces.close();
        throw new Error(spaces.failure);
      },
    });
    sandbox.registerBackend({
      name: 'landlock-only',
      rank: 30,
      remedy: 'It needs Linux 5.13 or newer, with Landlock turned on.',
      missing: MISSING_WITHOUT_NAMESPACES,
      gaps: ['chmod', 'protected', 'hidden-name', 'network'],
      fingerprint: async () => fingerprintPrograms([(await load()).LAUNCHER], trustedPath(host)),
      open: async () => (await import('./allow-list.ts')).withoutNamespaces(host.workspace),
    });
  },
});
