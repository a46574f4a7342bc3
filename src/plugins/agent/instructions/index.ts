// Gives the model the user's and the project's instruction files, and keeps it up to date about them.
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { fileWarnings } from '../../../shared/notices.ts';
import { toldBy } from '../../../shared/told.ts';
import { count } from '../../../util/numbers.ts';
import { displayPath, isWithin } from '../../../util/paths.ts';
import { lineage, projectFolders, settingsFolders } from '../../../util/project.ts';
import { expandPath, realPath } from '../../../util/real-path.ts';
import { Finder, type Instructions } from './finder.ts';
import { SOURCE, updateFor } from './update.ts';

const PROJECT_NAMES = ['AGENTS.md', 'CLAUDE.md', 'AGENTS.local.md', 'CLAUDE.local.md'];

function placesOf(home: string, workspace: string) {
  const project = projectFolders(workspace);
  const usersClaude = join(homedir(), '.claude');
  return {
    top: project[0] ?? workspace,
    // From a subfolder, the agent can work in those beside it too.
    root: settingsFolders(workspace).at(-1) ?? workspace,
    project: project.flatMap((folder) => [folder, join(folder, '.claude')]),
    usersClaude,
    users: [usersClaude, join(homedir(), '.codex'), join(homedir(), '.agents'), home],
  };
}

export default definePlugin({
  name: 'instructions',
  inject: ['host', 'sessions'],
  Config: v.strictObject({ maxBytes: count(65_536) }),
  apply(ctx, { maxBytes }) {
    const { home, workspace } = ctx.host;
    const finder = new Finder(maxBytes, fileWarnings(ctx, workspace));
    // The deeper folders that have ever had instructions in a session, which a resume or a compaction must not forget.
    const foldersTold = ctx.sessions.fold({
      init: () => new Set<string>(),
      apply(folders, { type, data }) {
        for (const [path] of type === 'user/message' ? toldBy(SOURCE, [data]) : [])
          if (/^(?:agents|claude)\./i.test(basename(path))) folders.add(dirname(expandPath(path, workspace)));
        return folders;
      },
    });
    const foldersReached = new WeakMap<Agent, Set<string>>();
    let places: ReturnType<typeof placesOf> | undefined;

    ctx.on('fs/observed', (agent, { path }) => {
      const folders = lineage(dirname(path)).slice(1);
      foldersReached.set(agent, new Set([...(foldersReached.get(agent) ?? []), ...folders]));
    });

    function filesFor(agent: Agent): Instructions[] {
      const { top, root, project, usersClaude, users } = (places ??= placesOf(home, workspace));
      const deeper = [...foldersTold(agent.session), ...(foldersReached.get(agent) ?? [])].filter((folder) =>
        isWithin(root, folder),
      );
      const folders = new Set([...project, ...deeper.sort()]);
      // A project's file may import the user's own notes on it, as Claude Code advises.
      const mayLeadTo = (target: string) =>
        (isWithin(top, target) || (/\.md$/i.test(target) && isWithin(realPath(usersClaude), target))) &&
        ctx.get('sandbox')?.permits({ agent, grants: [] }, 'read', target) !== false;
      for (const folder of users) folders.delete(folder);
      const own = users.flatMap((path) =>
        finder.find({
          path,
          names: [path === usersClaude ? 'CLAUDE.md' : 'AGENTS.md'],
          mayLeadTo: () => true,
        }),
      );
      // People link one file into every agent's folder, and import one from several places.
      const files = [
        ...new Map(own.map((file) => [file.version, file])).values(),
        ...[...folders].flatMap((path) => finder.find({ path, names: PROJECT_NAMES, mayLeadTo })),
      ];
      return [...new Map(files.map((file) => [file.path, file])).values()].map((file) => ({
        ...file,
        path: displayPath(file.path, workspace),
      }));
    }

    const announced = new WeakMap<Agent, string>();
    ctx.on('agent/greeting', (agent, facts) => {
      const source = updateFor([], filesFor(agent), maxBytes)?.source;
      if (source?.kind !== 'context' || !source.notice) return;
      facts.push(source.notice);
      announced.set(agent, source.notice);
    });

    ctx.on('agent/pre-step', async ({ agent }, next) => {
      const entry = await next();
      if (entry.rejected !== undefined) return entry;
      const update = updateFor(
        agent.session.deriveMessages(),
        filesFor(agent),
        maxBytes,
        announced.get(agent),
      );
      foldersReached.delete(agent);
      announced.delete(agent);
      return update ? { messages: [update, ...entry.messages] } : entry;
    });
  },
});
