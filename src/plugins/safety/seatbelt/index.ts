// The macOS backend. Seatbelt filters what a process asks for, and has no namespaces to give it a world of its own.
import { plainEnclosure } from '../../../contracts/sandbox.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { fingerprintPrograms } from '../../../util/programs.ts';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

export default definePlugin({
  name: 'seatbelt',
  inject: ['sandbox'],
  apply({ sandbox }) {
    if (process.platform !== 'darwin') return;
    sandbox.registerBackend({
      name: 'seatbelt',
      rank: 10,
      remedy: 'It cannot start inside another sandbox, so run dsh from an ordinary terminal.',
      missing: [
        "Commands share this machine's loopback: they reach its local servers, and their own servers can be reached.",
        'A process that leaves its process group, as a daemon does, outlives dsh. It stays confined.',
        'A command that creates a git repository can give it hooks and settings, which git on this machine would run.',
      ],
      gaps: ['network'],
      fingerprint: () => fingerprintPrograms([SANDBOX_EXEC], ''),
      async open() {
        const { profileArguments } = await import('./profile.ts');
        const limits = ['/tmp is read-only. Commands get a temp folder of their own in TMPDIR.'];
        return plainEnclosure(limits, (policy, argv) => [
          SANDBOX_EXEC,
          ...profileArguments(policy),
          '--',
          ...argv,
        ]);
      },
    });
  },
});
