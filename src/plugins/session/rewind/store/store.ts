// The shadow store of one workspace: a git folder under $DSH_HOME that holds objects and no history.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../../../../contracts/host.ts';
import type { Session } from '../../../../contracts/session.ts';
import { codeOf, messageOf } from '../../../../util/errors.ts';
import { gitBranch } from '../../../../util/git-branch.ts';
import { isWithin, workspaceFolder } from '../../../../util/paths.ts';
import { trustedPath } from '../../../../util/programs.ts';
import { realPath } from '../../../../util/real-path.ts';
import type { Config } from '../config.ts';
import type { Timeline } from '../timeline.ts';
import { Camera } from './camera.ts';
import { MEBIBYTE } from './entry.ts';
import { Files } from './files.ts';
import { gitIn, globalExcludes, prepareStore, type Git } from './git.ts';
import { Objects } from './objects.ts';
import { prune } from './prune.ts';
import { unlessTooLarge } from './too-large.ts';
import { addUser, STORE_FOLDER } from './users.ts';

/** A snapshot's id, or why there is none. */
export type Shot = { id: string; missing?: undefined } | { id?: undefined; missing: string };

export class Store {
  readonly workspace: string;
  readonly folder: string;
  readonly objects: Objects;
  readonly files: Files;
  readonly git: Git;
  /** Whether snapshots are cheap enough to take one in every pause. */
  isSmall = true;

  readonly #home: string;
  readonly #config: Config;
  readonly #camera: Camera;
  readonly #warn: (text: string) => void;
  readonly #warned = new Set<string>();
  readonly #closing = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  #pruning?: Promise<void>;
  /** Why no snapshot is tried any more. */
  #hopeless?: string;

  constructor(host: Host, config: Config, warn: (text: string) => void) {
    const { workspace, home, workspaceData } = host;
    const { signal } = this.#closing;
    const store = join(workspaceData, STORE_FOLDER);
    const objects = new Objects(store);
    const files = new Files(workspace, objects, config.maxFileMebibytes * MEBIBYTE);
    const gitPlace = { program: config.git, searchPath: trustedPath(host), store, workspace, signal };
    const git = gitIn(gitPlace);
    this.workspace = workspace;
    this.folder = store;
    this.objects = objects;
    this.files = files;
    this.git = git;
    this.#home = home;
    this.#config = config;
    this.#warn = warn;
    this.#camera = new Camera({
      workspace,
      home: realPath(home),
      store,
      objects,
      files,
      git,
      excludesFile: () => globalExcludes(gitPlace, host.inheritedEnv),
      config,
      signal,
    });
    if (isWithin(workspace, realPath(homedir()))) this.#hopeless = 'this folder holds your whole home folder';
  }

  get branch(): string {
    return gitBranch(this.workspace) ?? '';
  }

  /** Notes that a session uses this store, and lets it read those of the folders where it lived before. */
  admit(session: Session, { places }: Timeline): void {
    if (!places.has(this.workspace)) session.append('checkpoint/place', { workspace: this.workspace });
    for (const place of [session.header.cwd, ...places])
      this.objects.alsoRead(join(workspaceFolder(this.#home, place), STORE_FOLDER));
    addUser(this.folder, session.id);
  }

  /** Never rejects. One that takes too long goes on in the background, which makes the next one quick. */
  async snapshot(): Promise<Shot> {
    const { waitSeconds } = this.#config;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<Shot>((resolve) => {
      const missing = `a snapshot took more than ${waitSeconds} s`;
      timer = setTimeout(() => resolve({ missing }), waitSeconds * 1000);
    });
    const shot = await Promise.race([this.#enqueue(), late]);
    clearTimeout(timer);
    if (shot.missing) this.warnOnce(`Rewind covers only changes by the file tools, because ${shot.missing}.`);
    return shot;
  }

  /** The first snapshot of a workspace copies every file, and later ones only what changed. */
  warm(): void {
    void this.#enqueue();
  }

  warnOnce(text: string): void {
    if (!this.#warned.has(text) && !this.#closing.signal.aborted) this.#warn(text);
    this.#warned.add(text);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#queue;
    await this.#pruning;
  }

  #enqueue(): Promise<Shot> {
    const shot = this.#queue.then(() => this.#take());
    this.#queue = shot;
    return shot;
  }

  async #take(): Promise<Shot> {
    try {
      this.#closing.signal.throwIfAborted();
      if (this.#hopeless === undefined) {
        const id = await unlessTooLarge(this, this.#config, () => this.#camera.take());
        this.isSmall = this.#camera.countFiles() <= this.#config.idleMaxFiles;
        return { id };
      }
      prepareStore(this.folder);
      return { missing: this.#hopeless };
    } catch (error) {
      if (codeOf(error) === 'TOO_LARGE' || codeOf(error) === 'NO_GIT') this.#hopeless = messageOf(error);
      return { missing: messageOf(error) };
    } finally {
      this.#pruning ??= prune(this.folder, this.git, this.#config.keepDays).catch((error: unknown) =>
        this.warnOnce(`Old checkpoints in ${this.folder} could not be removed: ${messageOf(error)}.`),
      );
    }
  }
}
