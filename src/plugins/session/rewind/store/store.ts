// The shadow store of one workspace: a git folder under $DSH_HOME that holds objects and no history.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Session } from '../../../../contracts/session.ts';
import type { Context } from '../../../../kernel/index.ts';
import { warnUser } from '../../../../shared/notices.ts';
import { codeOf, messageOf, orNothing } from '../../../../util/errors.ts';
import { existsIn } from '../../../../util/files.ts';
import { gitBranch } from '../../../../util/git-branch.ts';
import { takingTurns } from '../../../../util/in-turn.ts';
import { isWithin, workspaceFolder } from '../../../../util/paths.ts';
import { trustedPath } from '../../../../util/programs.ts';
import { lineage } from '../../../../util/project.ts';
import { realPath } from '../../../../util/real-path.ts';
import { withinTime } from '../../../../util/time-limit.ts';
import type { Config } from '../config.ts';
import type { Timeline } from '../timeline.ts';
import { countFiles, takeSnapshot } from './camera.ts';
import { MEBIBYTE } from './entry.ts';
import { Files } from './files.ts';
import { gitIn, prepareStore, type Git } from './git.ts';
import { ignoreRules } from './ignore-rules.ts';
import { routeFrom } from './names.ts';
import { Objects } from './objects.ts';
import { prune } from './prune.ts';
import { addUser, holdStore, STORE_FOLDER, sweepIfDue } from './sweep.ts';

/** A snapshot's id, or why there is none. */
export type Shot = { id: string; missing?: undefined } | { id?: undefined; missing: string };

export interface Place {
  workspace: string;
  /** dsh's own folder, which may lie in the workspace. */
  home: string;
  /** The store's. */
  folder: string;
  objects: Objects;
  git: Git;
  config: Config;
  signal: AbortSignal;
}

export type Store = ReturnType<typeof openStore>;

/** The top of the repository around the workspace if the agent may write there, or else the workspace. */
function topOf(ctx: Context): string {
  const { workspace } = ctx.host;
  const writable = ctx.get('sandbox')?.workFolders() ?? [];
  const isTop = (folder: string) =>
    writable.includes(folder) && existsIn(folder, '.git') && !isWithin(folder, realPath(homedir()));
  return lineage(workspace).find(isTop) ?? workspace;
}

export function openStore(ctx: Context, config: Config) {
  const { workspace, home, workspaceData, inheritedEnv } = ctx.host;
  const top = topOf(ctx);
  const closing = new AbortController();
  const { signal } = closing;
  const folder = join(workspaceData, STORE_FOLDER);
  const objects = new Objects(folder);
  const PATH = trustedPath({ inheritedEnv, workspace: top });
  const run = { program: config.git, cwd: top, env: { PATH }, signal };
  const git = gitIn(folder, run);
  const place: Place = { workspace, home: realPath(home), folder, objects, git, config, signal };
  const readRules = ignoreRules(place, run, inheritedEnv);
  const filesIn = (root: string, base = '') =>
    new Files(root, base, objects, config.maxFileMebibytes * MEBIBYTE);

  const inTurn = takingTurns();
  const warned = new Set<string>();
  const holds = new Set<() => void>();
  let pruning: Promise<void> | undefined;
  let isSmall = true;
  /** The most that a snapshot can cover. */
  let widest = top;
  /** Why no snapshot is tried any more. */
  let hopeless = isWithin(workspace, realPath(homedir())) ? 'this folder holds your whole home folder' : '';

  function warnOnce(text: string): void {
    if (!warned.has(text) && !signal.aborted) warnUser(ctx, text);
    warned.add(text);
  }

  const cannotRemove = (error: unknown) =>
    warnOnce(`Old checkpoints in ${folder} could not be removed: ${messageOf(error)}.`);

  /** Until the function that it gives is called, no deletion takes the copies that are made. */
  function hold(): () => void {
    // A full disk must not stop the command that frees it.
    const unlock = orNothing(() => holdStore(folder));
    function release(): void {
      holds.delete(release);
      try {
        unlock?.();
        sweepIfDue(folder, ctx.sessionStore);
      } catch (error) {
        cannotRemove(error);
      }
    }
    holds.add(release);
    return release;
  }

  async function take(root: string): Promise<Shot> {
    if (signal.aborted) return { missing: 'dsh was stopping' };
    const release = hold();
    try {
      if (hopeless) {
        prepareStore(folder);
        return { missing: hopeless };
      }
      const id = await takeSnapshot({
        ...place,
        top: root,
        files: filesIn(root),
        isIgnored: await readRules(),
      });
      isSmall = countFiles(folder) <= config.idleMaxFiles;
      return { id };
    } catch (error) {
      if (codeOf(error) === 'TOO_LARGE' && root !== workspace) {
        warnOnce(`Outside this folder, rewind covers only the file tools, because ${messageOf(error)}.`);
        return await take((widest = workspace));
      }
      if (codeOf(error) === 'TOO_LARGE' || codeOf(error) === 'NO_GIT') hopeless = messageOf(error);
      return { missing: messageOf(error) };
    } finally {
      release();
      pruning ??= prune(folder, git, config.keepDays).catch(cannotRemove);
    }
  }

  return {
    ...place,
    top,
    /** Their paths start at the workspace. */
    files: filesIn(top, routeFrom(top, workspace)),
    hold,
    warnOnce,
    branch: () => gitBranch(workspace) ?? '',
    /** Whether snapshots are cheap enough to take one in every pause. */
    isSmall: () => isSmall,
    /** The first snapshot of a workspace copies every file, and later ones only what changed. */
    warm: () => void inTurn(() => take(widest)),

    /** Notes that a session uses this store, and lets it read those of the folders where it lived before. */
    admit(session: Session, { places }: Timeline): void {
      if (!places.has(workspace)) session.append('checkpoint/place', { workspace });
      for (const other of [session.header.cwd, ...places])
        objects.others.add(join(workspaceFolder(home, other), STORE_FOLDER));
      addUser(folder, session.id);
    },

    /** Never rejects. One that takes too long goes on in the background, which makes the next one quick. */
    async snapshot({ workspaceOnly = false } = {}): Promise<Shot> {
      const taking = inTurn(() => take(workspaceOnly ? workspace : widest));
      const shot = await withinTime(taking, config.waitSeconds * 1000, 'a snapshot').catch(
        (error: unknown): Shot => ({ missing: messageOf(error) }),
      );
      if (shot.missing) warnOnce(`Rewind covers only changes by the file tools, because ${shot.missing}.`);
      return shot;
    },

    async close(): Promise<void> {
      closing.abort();
      await inTurn(async () => pruning);
      for (const release of holds) release();
    },
  };
}
