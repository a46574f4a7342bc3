// Gives a command a running tree of plugins, and the session that it names.
import { boot, serviceOf, shutDown, type Booted, type BootOptions } from '../boot/boot.ts';
import type { Notice } from '../contracts/interact.ts';
import type { Context } from '../kernel/index.ts';
import { UsageError } from '../util/errors.ts';
import { printError } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { realFolder } from '../util/real-path.ts';
import { printNotices } from './failure.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';

/** What boot and teardown had to say, and `use` did not take, is printed. */
export async function withTree<T>(options: BootOptions, use: (booted: Booted) => Promise<T>): Promise<T> {
  const booted = await boot(options);
  try {
    return await use(booted);
  } finally {
    await shutDown(booted.ctx);
    printNotices(booted.notices);
  }
}

/** Makes the action of a command that needs services, but no front end. */
export const inTree =
  <Options extends SharedOptions, T>(
    action: (ctx: Context, words: string[], options: Options) => Promise<T>,
    prepare?: BootOptions['prepare'],
  ) =>
  (words: string[], options: Options): Promise<T> =>
    withTree({ ...bootOptionsOf(options, 'base'), prepare }, ({ ctx }) => action(ctx, words, options));

/** Gives the id of the session with that name, or without one, of this folder's newest. */
export function findSession(ctx: Context, name?: string): string {
  const store = serviceOf(ctx, 'sessionStore');
  const id = name === undefined ? store.newest()?.id : store.resolve(name);
  if (id) return id;
  throw new UsageError(
    'NO_SESSION',
    `There is no session yet in ${displayPath(ctx.host.workspace)}. "dsh sessions list --all" shows those of other folders.`,
  );
}

/** A session continues in the folder that it belongs to, or here if that is gone. */
export function folderOf(ctx: Context, sessionId: string, notices: Notice[] = []): string {
  const { cwd } = serviceOf(ctx, 'sessionStore').summarize(sessionId);
  const folder = realFolder(cwd);
  if (!folder)
    notices.push({ level: 'info', text: `${displayPath(cwd)} is gone, so the session continues here.` });
  return folder ?? ctx.host.workspace;
}

export const tellMove = (folder: string): void =>
  printError(`Continuing in ${displayPath(folder)}, where the session belongs.`);

/** As `withTree`, but in the folder of the session with that name, if there is a name. `use` gets its id. */
export async function withTreeOf<T>(
  name: string | undefined,
  options: BootOptions,
  use: (booted: Booted, sessionId?: string) => Promise<T>,
): Promise<T> {
  if (name === undefined) return withTree(options, use);
  const outcome = await withTree(options, async (booted) => {
    const { ctx, notices } = booted;
    const id = findSession(ctx, name);
    const cwd = folderOf(ctx, id, notices);
    if (cwd === ctx.host.workspace) return { result: await use(booted, id) };
    notices.length = 0;
    return { id, cwd };
  });
  if (outcome.cwd === undefined) return outcome.result;
  tellMove(outcome.cwd);
  // By its id, since a title may mean another session there.
  return withTreeOf(outcome.id, { ...options, cwd: outcome.cwd }, use);
}
