// Puts hooks into force.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../../kernel/index.ts';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { sha256 } from '../../../util/hash.ts';
import { hooksIn, type Hook, type HookFile } from './definitions.ts';
import { hookRunner } from './runner.ts';
import { attachToSessions } from './session-points.ts';
import { attachToTools } from './tool-points.ts';

/** Gives the way to say which files hold the hooks from now on. */
export function attachHooks(ctx: Context, warn: (text: string) => void): (files: HookFile[]) => void {
  let hooks: Hook[] = [];
  const run = hookRunner(ctx, () => hooks);
  attachToSessions(ctx, run);
  attachToTools(ctx, run);

  /** What is right for another agent leaves the user nothing to mend, so a workspace hears of it only once. */
  function warnOfSkipped(text: string, isForOthers: boolean): void {
    const mark = join(ctx.host.workspaceData, 'told', sha256(text).slice(0, 16));
    if (isForOthers && (!ctx.get('interact') || existsSync(mark))) return;
    if (isForOthers) writePrivateFile(mark, '');
    warn(text);
  }
  return (files) => void (hooks = files.flatMap((file) => hooksIn(file, warnOfSkipped)));
}
