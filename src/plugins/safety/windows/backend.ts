import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import {
  COMMAND_ENV,
  plainEnclosure,
  type Enclosure,
  type PathRule,
  type SandboxBackend,
} from '../../../contracts/sandbox.ts';
import { fingerprintPrograms } from '../../../util/programs.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { planFor } from './plan.ts';

const PROBE_LIMIT_MS = 30_000;

const MISSING = [
  'Commands can read all that you can, credentials included.',
  'The network is on.',
  'Commands can delete or rename files outside the workspace, and protected ones, where you have full control of the folder.',
  'Commands can write where everyone may, and on drives without access lists, such as FAT and exFAT.',
];
const LIMITS = [
  "Git Bash cannot start in the sandbox, so the shell is PowerShell, and git's shell hooks fail.",
  'A Node program cannot open pipes to its children there.',
];

const CANARIES = `for (const file of process.argv.slice(1)) try { fs.writeFileSync(file, 'written') } catch {}`;
const LAYOUT = [
  { name: 'open', access: 'write', fault: 'it let no command write to the workspace' },
  { name: 'closed', access: 'read', fault: 'it let a command write outside the workspace' },
  { name: 'open/protected', access: 'read', fault: 'it let a command write to a protected folder' },
] as const;

function run([program = '', ...args]: readonly string[]): Promise<void> {
  const env = { [COMMAND_ENV]: JSON.stringify({ SystemRoot: process.env.SystemRoot }) };
  return new Promise((resolve, reject) => {
    execFile(program, args, { env, windowsHide: true, timeout: PROBE_LIMIT_MS }, (error, _, complaint) => {
      if (error)
        reject(new Error(complaint.trim() || `its probe ended with ${error.signal ?? error.code ?? 0}`));
      else resolve();
    });
  });
}

async function probe(home: string, wrap: Enclosure['wrap']): Promise<readonly string[]> {
  const folder = makeRunFolder(home);
  try {
    const canaryOf = ({ name }: { name: string }) => join(folder, name, 'canary');
    const rules: PathRule[] = LAYOUT.map(({ name, access }) => ({ path: join(folder, name), access }));
    for (const { path } of rules) mkdirSync(path);
    for (const place of LAYOUT) writeFileSync(canaryOf(place), '');
    await run(wrap({ rules, network: false }, [process.execPath, '-e', CANARIES, ...LAYOUT.map(canaryOf)]));
    const wrong = LAYOUT.find(
      (place) => (readFileSync(canaryOf(place), 'utf8') !== '') !== (place.access === 'write'),
    );
    if (wrong) throw new Error(wrong.fault);
    return LIMITS;
  } finally {
    removeRunFolder(folder);
  }
}

export function backendFor({ home }: Host): SandboxBackend {
  const launcher = () => createRequire(import.meta.url).resolve('#windows-launcher');
  const wrap: Enclosure['wrap'] = (policy, argv) => {
    const plan = planFor(policy, join(home, 'cache', 'sandbox'));
    return [process.execPath, launcher(), JSON.stringify(plan), ...argv];
  };
  return {
    name: 'restricted-token',
    rank: 10,
    remedy: "It needs dsh's optional dependency koffi, and DSH_HOME on an NTFS drive.",
    missing: MISSING,
    fingerprint: () => fingerprintPrograms([process.execPath, launcher()], ''),
    probe: () => probe(home, wrap),
    open: () => Promise.resolve(plainEnclosure(LIMITS, wrap)),
  };
}
