// The backend for machines without bubblewrap: util-linux makes the mounts, and Landlock locks them in.
import { definePlugin } from '../../../kernel/index.ts';
import { fingerprintPrograms, trustedPath } from '../../../util/programs.ts';

const UTIL_LINUX = ['unshare', 'nsenter', 'mount', 'umount', 'pivot_root', 'setpriv'];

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
      async open() {
        const { commandLine } = await load();
        const spaces = await namespaces.open();
        if (spaces.failure === undefined)
          return { ...spaces, wrap: (policy, argv) => [...commandLine(spaces, policy), ...argv] };
        await spaces.close();
        throw new Error(spaces.failure);
      },
    });
  },
});
