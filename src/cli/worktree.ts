// `dsh --worktree [NAME]`
import { realpathSync } from 'node:fs';
import type { BootOptions } from '../boot/boot.ts';
import { recordOrigin } from '../boot/origin.ts';
import { placeOf } from '../boot/plan.ts';
import type { Context } from '../kernel/index.ts';
import { isStored, resumeCommand } from '../shared/resuming.ts';
import { randomId } from '../util/ids.ts';
import { printError } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { openWorktree } from '../util/worktree.ts';
import { launch, type LaunchRequest } from './launch.ts';
import { refuse } from './options.ts';

export async function launchInWorktree(
  name: string | true,
  options: BootOptions,
  request: LaunchRequest,
): Promise<number> {
  const { session } = request;
  if (session && session !== 'newest')
    refuse('A session resumes in the folder where it ran, so leave out --worktree.');
  if (session && name === true)
    refuse('Name the worktree to continue in: dsh -c --worktree NAME. "git worktree list" shows them.');
  const checkout = placeOf(options);
  const here = { inheritedEnv: options.env, workspace: realpathSync(options.cwd) };
  const worktree = await openWorktree(here, name === true ? randomId(6) : name);
  const { branch, folder, workspace, lacksChanges } = worktree;
  const lack = lacksChanges ? ' It starts from the last commit, without your uncommitted changes.' : '';
  const text = `Working in ${displayPath(folder)}, on the branch ${branch}.${lack}`;
  const advice: { toGoOn?: string } = {};
  function prepare(root: Context): void {
    root.on('agent/session-end', (agent) => {
      if (!agent.parent && isStored(agent.session)) advice.toGoOn = `To go on: ${resumeCommand(agent)}`;
    });
  }
  try {
    recordOrigin(checkout, workspace);
    const notices = [...(request.notices ?? []), { level: lacksChanges ? 'warning' : 'info', text } as const];
    return await launch({ ...options, cwd: workspace, prepare }, { ...request, notices });
  } finally {
    const kept = await worktree.close();
    // Without a session, a worktree that came and went is not worth a word, and -c would find nothing.
    const removed = `Nothing changed, so the worktree ${worktree.name} was removed.`;
    if (advice.toGoOn) printError(`${kept ?? removed}\n${advice.toGoOn}`);
    else if (kept) printError(kept);
  }
}
