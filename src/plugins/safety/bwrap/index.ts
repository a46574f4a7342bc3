// The bubblewrap backend. It uses no option that is newer than bubblewrap 0.8.
import * as v from 'valibot';
import { keepingOnly, type Mount, type SessionNamespaces } from '../../../contracts/namespaces.ts';
import type { SandboxPolicy } from '../../../contracts/sandbox.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { fingerprintPrograms, trustedPath } from '../../../util/programs.ts';

function optionsFor(mount: Mount): string[] {
  if (mount.kind === 'bind') return [mount.writable ? '--bind' : '--ro-bind', mount.source, mount.target];
  return [mount.kind === 'empty' ? '--tmpfs' : `--${mount.kind}`, mount.target];
}

function commandLine(program: string, spaces: SessionNamespaces, policy: SandboxPolicy): string[] {
  const mounts = spaces.mounts(policy);
  const sharesLoopback = !policy.network && spaces.loopback !== undefined;
  const { capabilities } = spaces;
  // Outside a user namespace of its own, bubblewrap leaves the bounding set to setpriv.
  const kept = (capabilities.length > 0 ? [...capabilities, 'setpcap'] : []).flatMap((name) => [
    '--cap-add',
    `CAP_${name.toUpperCase()}`,
  ]);
  return [
    ...spaces.enter(sharesLoopback ? 'private' : 'host'),
    program,
    ...(kept.length > 0
      ? []
      : ['--unshare-user', '--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())]),
    ...['--cap-drop', 'ALL', ...kept],
    ...['--new-session', '--die-with-parent', '--unshare-ipc', '--unshare-pid'],
    // Nothing inside can signal process 1, and when it ends, all do.
    '--as-pid-1',
    ...(policy.network || sharesLoopback ? [] : ['--unshare-net']),
    ...mounts.flatMap(optionsFor),
    ...mounts.flatMap(({ kind, target }) => (kind === 'empty' ? ['--remount-ro', target] : [])),
    '--',
    ...(kept.length > 0 ? keepingOnly(capabilities) : []),
  ];
}

export default definePlugin({
  name: 'bwrap',
  inject: ['host', 'sandbox', 'namespaces'],
  Config: v.strictObject({ program: v.optional(v.string(), 'bwrap') }),
  apply({ host, sandbox, namespaces }, { program }) {
    if (process.platform !== 'linux') return;
    sandbox.registerBackend({
      name: 'bubblewrap',
      rank: 10,
      remedy: 'Install the package bubblewrap, and allow it to create user namespaces.',
      fingerprint: () => fingerprintPrograms([program], trustedPath(host)),
      async open(caches, sessionId) {
        const spaces = await namespaces.open(caches, sessionId);
        return { ...spaces, wrap: (policy, argv) => [...commandLine(program, spaces, policy), ...argv] };
      },
    });
  },
});
