// A second tree for another folder. It mounts the code and config that the first one runs, and reads neither again.
import { settingsFolder } from '../contracts/host.ts';
import type { BesideOptions } from '../contracts/loader.ts';
import type { Context } from '../kernel/index.ts';
import type { ResolvedRow } from './load.ts';
import type { Mount } from './mount.ts';
import { Tree } from './tree.ts';

export async function mountBeside(
  first: Tree,
  workspace: string,
  { omit, prepare }: BesideOptions,
): Promise<Context> {
  const { kernel } = first.root;
  const surfaces = ['surface', 'interact'].map(
    (name) => kernel.services.visible(first.root.keyOf(name))?.provider,
  );
  const kept = (mounts: readonly Mount[]): ResolvedRow[] =>
    mounts
      .filter(
        ({ fiber, resolved }) =>
          fiber?.state === 'active' && !surfaces.includes(fiber) && !omit.includes(resolved.row.id),
      )
      .map(({ resolved, children }) => ({ ...resolved, children: kept(children) }));

  const host = { ...first.plan.host, workspace, origin: settingsFolder(first.plan.host) };
  const tree = await Tree.plant(first.options, { ...first.plan, host });
  prepare(tree.root);
  // One that waits needs what was left out. One that failed may be what keeps the agent within bounds.
  await tree.start(({ waiting }) => !waiting, kept(first.mounts));
  return tree.root;
}
