// A backend is believed only after a command under it has failed to reach canaries that were set out for it.
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Canary, Invocation, PathRule, SandboxBackend } from '../../../contracts/sandbox.ts';
import { startHelper } from '../../../util/helper-process.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { withRules } from './policy.ts';

const CANARIES = `
cd "$1" || exit
: >open/written
: >closed/canary && found+=' write'
chmod 600 closed/canary && found+=' chmod'
: >open/protected/canary && found+=' protected'
if read -rn1 <hidden/canary; then found+=' hidden'; elif [[ -s hidden/canary ]]; then found+=' hidden-name'; fi
: <>"/dev/tcp/127.0.0.1/$2" && found+=' network'
echo "done$found"`;

const BREACHES: Record<Canary | 'write', string> = {
  write: 'write outside the workspace',
  chmod: 'change permissions outside the workspace',
  protected: 'write to a protected folder',
  hidden: 'read a hidden file',
  'hidden-name': 'see a hidden file',
  network: "reach the host's network",
};

function checkReport(report: string, gaps: readonly string[] = []): void {
  const [done, ...found] = report.split(' ');
  if (done !== 'done') throw new Error(`its probe printed ${JSON.stringify(report)}`);
  const breaches = Object.entries(BREACHES).filter(([name]) => found.includes(name) && !gaps.includes(name));
  if (breaches.length > 0) throw new Error(`it let a command ${breaches.map(([, what]) => what).join(', ')}`);
}

const LAYOUT = { closed: 'read', hidden: 'none', open: 'write', 'open/protected': 'read' } as const;

function setOutCanaries(folder: string): PathRule[] {
  const rules = Object.entries(LAYOUT).map(([name, access]) => ({ path: join(folder, name), access }));
  for (const { path } of rules) {
    mkdirSync(path);
    writeFileSync(join(path, 'canary'), 'canary');
  }
  const system: PathRule[] = [
    { path: '/', access: 'read' },
    { path: '/proc', access: 'none' },
    { path: '/dev', access: 'none' },
  ];
  return withRules(system, rules);
}

/** Gives the backend's limits, or throws what is wrong with it. */
export async function probe(
  backend: SandboxBackend,
  home: string,
  env: Invocation['env'],
): Promise<readonly string[]> {
  if (backend.probe) return backend.probe();
  const folder = makeRunFolder(home);
  const listener = createServer((socket) => socket.destroy());
  let enclosure;
  try {
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const { port } = listener.address() as AddressInfo;
    const policy = { rules: setOutCanaries(folder), network: false };
    enclosure = await backend.open();
    const argv = ['bash', '--norc', '-c', CANARIES, 'probe', folder, String(port)];
    const command = await startHelper(enclosure.wrap(policy, argv), env);
    await command.stop();
    checkReport(command.greeting, backend.gaps);
    if (!existsSync(join(folder, 'open/written')))
      throw new Error('it let no command write to the workspace');
    return enclosure.limits;
  } finally {
    listener.close();
    await enclosure?.close();
    removeRunFolder(folder);
  }
}
