// Gives the model the user's and the project's instruction files, and keeps it up to date about them.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { displayPath, isWithin } from '../../../util/paths.ts';
import { expandPath } from '../../../util/real-path.ts';
import { Finder, type Instructions } from './finder.ts';
import { updateFor, versionsIn } from './update.ts';

const PROJECT_NAMES = ['AGENTS.md', 'CLAUDE.md', 'AGENTS.local.md', 'CLAUDE.local.md'];

/** From the root of the file system down to `folder`. */
const lineage = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [...lineage(dirname(folder)), folder];

export default definePlugin({
  name: 'instructions',
  inject: ['host', 'sessions'],
  Config: v.strictObject({ maxBytes: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), 65_536) }),
  apply(ctx, { maxBytes }) {
    const { home, workspace } = ctx.host;
    const finder = new Finder(maxBytes, (path, problem) =>
      ctx
        .get('interact')
        ?.notify({ level: 'warning', text: `Skipped ${displayPath(path, workspace)}: ${problem}.` }),
    );
    // The deeper folders that have ever had instructions in a session, which a resume or a compaction must not forget.
    const foldersTold = ctx.sessions.fold({
      init: () => new Set<string>(),
      apply(folders, { type, data }) {
        for (const [path] of type === 'user/message' ? versionsIn(data) : [])
          folders.add(dirname(expandPath(path, workspace)));
        return folders;
      },
    });
    const foldersReached = new WeakMap<Agent, Set<string>>();
    let root: string | undefined;

    ctx.on('fs/observed', (agent, { path }) => {
      const deeper = lineage(dirname(path)).filter(
        (folder) => folder.length > workspace.length && isWithin(workspace, folder),
      );
      foldersReached.set(agent, new Set([...(foldersReached.get(agent) ?? []), ...deeper]));
    });

    function filesFor(agent: Agent): Instructions[] {
      const top = (root ??=
        lineage(workspace).findLast((folder) => existsSync(join(folder, '.git'))) ?? workspace);
      const deeper = [...foldersTold(agent.session), ...(foldersReached.get(agent) ?? [])].filter((folder) =>
        isWithin(workspace, folder),
      );
      const folders = new Set([
        ...lineage(workspace).filter((folder) => folder.length >= top.length),
        ...deeper.sort(),
      ]);
      folders.delete(home);
      const mayLinkTo = (target: string) =>
        isWithin(top, target) && ctx.get('sandbox')?.permits({ agent, grants: [] }, 'read', target) !== false;
      return [
        ...finder.find({ path: home, names: ['AGENTS.md'], mayLinkTo: () => true }),
        ...[...folders].flatMap((path) => finder.find({ path, names: PROJECT_NAMES, mayLinkTo })),
      ].map((file) => ({ ...file, path: displayPath(file.path, workspace) }));
    }

    ctx.on('agent/pre-step', async ({ agent }, next) => {
      const entry = await next();
      if (entry.rejected !== undefined) return entry;
      const update = updateFor(agent.session.deriveMessages(), filesFor(agent), maxBytes);
      foldersReached.delete(agent);
      return update ? { messages: [update, ...entry.messages] } : entry;
    });
  },
});
