// Finds each shelf's folders, and decides when they are read again.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Agent } from '../../../contracts/agent.ts';
import type { Host } from '../../../contracts/host.ts';
import type { Library, LibraryFile, Shelf } from '../../../contracts/library.ts';
import { definePlugin, perCaller, type Context } from '../../../kernel/index.ts';
import { existingIn } from '../../../util/files.ts';
import { projectFolders } from '../../../util/project.ts';
import type { shelfReader } from './reader.ts';

/** How old the files may be for someone who is typing a command. */
const FRESH_MS = 1000;

function rootsOf({ own, shared, extra = [] }: Shelf, { home, workspace }: Host): string[] {
  const inProject = projectFolders(workspace).reverse();
  const all = [
    ...inProject.flatMap((folder) => existingIn(folder, [`.dsh/${own}`, ...shared])),
    ...extra.filter((folder) => existsSync(folder)),
    ...existingIn(home, [own]),
    ...existingIn(homedir(), shared),
  ];
  return [...new Set(all)];
}

function open(ctx: Context, host: Host, shelf: Shelf): ReturnType<Library['open']> {
  let files: ReadonlyMap<string, LibraryFile> = new Map();
  let read: ReturnType<typeof shelfReader> | undefined;
  let readAt = 0;
  /** A one-shot run's turn follows its start at once, so reading again would find nothing new. */
  let isJustRead = false;

  async function refresh(agent: Agent): Promise<void> {
    readAt = Date.now();
    const roots = rootsOf(shelf, host);
    if (roots.length === 0 && !read) return;
    const { shelfReader } = await import('./reader.ts');
    files = await (read ??= shelfReader(ctx, host, shelf))(agent, roots);
    isJustRead = true;
    setImmediate(() => (isJustRead = false));
  }

  ctx.on('agent/session-start', (agent) => (agent.parent ? undefined : refresh(agent)));
  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    if (step === 1 && !isJustRead && (!agent.parent || readAt === 0)) await refresh(agent);
    return next();
  });
  return (agent) => {
    if (agent.phase === 'idle' && Date.now() - readAt > FRESH_MS)
      refresh(agent).catch((error: unknown) => ctx.fiber.report(error));
    return files;
  };
}

export default definePlugin({
  name: 'library',
  inject: ['host'],
  apply(ctx) {
    ctx.provide(
      'library',
      perCaller<Library>((caller) => ({ open: (shelf) => open(caller, ctx.host, shelf) })),
    );
  },
});
