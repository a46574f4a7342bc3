// Picks the backend. A passed probe is remembered, and a failed one is not, so that a remedy works at once.
import { readFileSync, rmSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Host } from '../../../contracts/host.ts';
import type { SandboxBackend, SandboxStatus } from '../../../contracts/sandbox.ts';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { ifExists, messageOf, orNothing } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { trustedPath } from '../../../util/programs.ts';

export interface Selection {
  backend?: SandboxBackend;
  status: SandboxStatus;
}

const Passed = v.object({ key: v.string(), limits: v.array(v.string()) });

async function prove(backend: SandboxBackend, host: Host, useCache: boolean): Promise<readonly string[]> {
  // What a kernel allows is set as it boots.
  const boot = ifExists(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'));
  const key = sha256(
    [host.version, release(), boot, process.getuid?.(), await backend.fingerprint()].join('\n'),
  );
  const file = join(host.home, 'cache', 'sandbox', `${backend.name}.json`);
  const passed = orNothing(() => v.parse(Passed, JSON.parse(readFileSync(file, 'utf8'))));
  if (useCache && passed?.key === key) return passed.limits;
  rmSync(file, { force: true });
  const { probe } = await import('./probe.ts');
  const limits = await probe(backend, host.home, { PATH: trustedPath(host) });
  writePrivateFile(file, JSON.stringify({ key, limits }));
  return limits;
}

export async function select(
  backends: Iterable<SandboxBackend>,
  host: Host,
  useCache: boolean,
): Promise<Selection> {
  const missing = [];
  for (const backend of [...backends].sort((a, b) => a.rank - b.rank)) {
    try {
      const limits = await prove(backend, host, useCache);
      const { name, missing: gaps = [] } = backend;
      const enforcement = gaps.length > 0 ? 'partial' : 'full';
      return { backend, status: { backend: name, enforcement, missing: gaps, limits } };
    } catch (error) {
      missing.push(`${backend.name} does not work (${messageOf(error)}). ${backend.remedy}`);
    }
  }
  if (missing.length === 0) missing.push(`No sandbox backend is turned on for ${process.platform}.`);
  return { status: { enforcement: 'none', missing } };
}
