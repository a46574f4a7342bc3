// Boots a tree, runs its surface, and takes the tree down again.
import { serviceOf, type Booted, type BootOptions } from '../boot/boot.ts';
import type { Launch } from '../contracts/surface.ts';
import type { Context } from '../kernel/index.ts';
import { UsageError } from '../util/errors.ts';
import { reportFailure } from './failure.ts';
import { watchLifetime, type Lifetime } from './lifetime.ts';
import { followFirstWork } from './start-up.ts';
import { findSession, folderOf, tellMove, withTreeOf } from './tree.ts';

export interface LaunchRequest extends Partial<Omit<Launch, 'sessionId' | 'signal'>> {
  session?: 'newest' | 'pick' | { name: string };
  fork?: boolean;
}

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

/** A program may be reading a protocol there, so what plugins print while they load goes to stderr. */
function reserveStdout(): () => void {
  const { stdout, stderr } = process;
  stdout.write = stderr.write.bind(stderr);
  return () => void Reflect.deleteProperty(stdout, 'write');
}

async function startOf(ctx: Context, { session, fork }: LaunchRequest, named?: string) {
  if (session === 'pick') {
    // The picker reaches other workspaces too.
    const store = serviceOf(ctx, 'sessionStore');
    if (!store.newest() && store.list({ all: true }).length === 0)
      throw new UsageError('NO_SESSION', 'There is no session yet. Start one with "dsh".');
    return { command: fork ? '/resume --fork' : '/resume' };
  }
  const id = session === 'newest' ? findSession(ctx) : named;
  return { sessionId: id && fork ? await serviceOf(ctx, 'sessions').fork(id) : id };
}

export async function launch(options: BootOptions, request: LaunchRequest): Promise<number> {
  const releaseStdout = request.output || hasTerminal() ? undefined : reserveStdout();
  let lifetime: Lifetime | undefined;

  async function runSurface({ ctx, notices, blame }: Booted, named?: string) {
    const surface = serviceOf(ctx, 'surface');
    if (surface.needsTerminal && !hasTerminal())
      throw new UsageError(
        'NO_TERMINAL',
        'dsh needs a terminal. To run it from a script, use: dsh -p "task"',
      );
    const start = await startOf(ctx, request, named);
    lifetime = watchLifetime(blame);
    followFirstWork(ctx, { isResuming: request.session !== undefined });
    releaseStdout?.();
    const ending = await surface.run({
      ...request,
      ...start,
      notices: [...(request.notices ?? []), ...notices.splice(0)],
      signal: lifetime.signal,
    });
    return typeof ending === 'number' ? ending : { ...ending, cwd: folderOf(ctx, ending.sessionId) };
  }

  const name = typeof request.session === 'object' ? request.session.name : undefined;
  const outcome = await withTreeOf(name, options, runSurface).catch((error: unknown) =>
    lifetime?.signal.aborted ? 1 : reportFailure(error),
  );
  const cutShort = lifetime?.exitCode();
  if (cutShort !== undefined) return cutShort;
  if (typeof outcome === 'number') return outcome;
  lifetime?.release();
  const { cwd, sessionId, fork, prompt } = outcome;
  tellMove(cwd);
  // Whoever passed --trust and then picked a session from a list did not mean that folder.
  return launch(
    { ...options, cwd, trust: false },
    { ...request, fork, prompt, session: { name: sessionId } },
  );
}
