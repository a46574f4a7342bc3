// Extended attributes, which on Linux include access lists. Node has no call for them.
import { spawnSync } from 'node:child_process';
import { constants } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Xattr from '@napi-rs/xattr';
import { orNothing } from '../../../util/errors.ts';
import { withFile } from './read.ts';

let optional: { xattr?: typeof Xattr } | undefined;

/** GNU `cp` is slower than the package. Any other `cp` refuses these options, and copies nothing. */
function copyByProgram(original: string, draft: number): void {
  const args = ['--attributes-only', '--preserve=mode,xattr', '/proc/self/fd/3', '/proc/self/fd/4'];
  withFile(original, original, constants.O_RDONLY, (source) =>
    spawnSync('/bin/cp', args, { stdio: ['ignore', 'ignore', 'ignore', source, draft], env: {} }),
  );
}

/**
 * Gives `draft` just those of `original`. False means that one is known to be lost, for want of the right to set it.
 * Having no way to look is no such knowledge, and must not cost the write its atomicity.
 */
export function copyAttributes(original: string, draft: string, descriptor: number): boolean {
  if (process.platform === 'win32') return true;
  const { xattr } = (optional ??= {
    xattr: orNothing(() => createRequire(import.meta.url)('@napi-rs/xattr') as typeof Xattr),
  });
  if (!xattr) {
    if (process.platform === 'linux') copyByProgram(original, descriptor);
    return true;
  }
  // Some file systems have none, and say so by an error. A new file may have inherited some from its folder.
  const names = [original, draft].flatMap((path) => orNothing(() => xattr.listAttributesSync(path)) ?? []);
  try {
    for (const name of new Set(names)) {
      const wanted = xattr.getAttributeSync(original, name);
      if (!wanted) xattr.removeAttributeSync(draft, name);
      else if (!xattr.getAttributeSync(draft, name)?.equals(wanted))
        xattr.setAttributeSync(draft, name, wanted);
    }
    return true;
  } catch {
    return false;
  }
}
