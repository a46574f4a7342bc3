// What boot tells every plugin about this run.
import { join, relative } from 'node:path';
import { isWithin } from '../util/paths.ts';
import { projectFolders } from '../util/project.ts';

export interface Definition {
  value: string;
  /** The `.env` file that holds it, unless it was inherited. */
  file?: string;
  /** It is in the workspace, and dsh has not been trusted to use it. */
  ignored?: boolean;
}

export interface Host {
  readonly version: string;
  /** `$DSH_HOME`, absolute. It may not exist yet. */
  readonly home: string;
  /** The real path of the folder that the agent works in. */
  readonly workspace: string;
  /** If the workspace is a worktree that dsh made: the same folder in the checkout, whose settings and trust hold. */
  readonly origin?: string;
  /** Where dsh keeps its data about this workspace, under `home`. It may not exist yet. */
  readonly workspaceData: string;
  readonly debug: boolean;
  /** The files and other layers that configure this run, beyond dsh's own, from the weakest. */
  readonly configSources: readonly string[];
  /** The environment that dsh inherited, from which commands get theirs. */
  readonly inheritedEnv: Readonly<Record<string, string | undefined>>;
  /** One of dsh's own variables: inherited, or else from a `.env` file. Empty counts as unset. */
  env(name: string): string | undefined;
  /** Every value that the variable has, the strongest first. */
  definitions(name: string): Definition[];
  /** Variables that hold a secret, whatever they are called. It starts with those that config reads as one. */
  readonly secretVariables: Set<string>;
  /** Whether a setting came from the command line, and so outranks what a resumed session recorded. */
  isFromCommandLine(setting: string): boolean;
  /**
   * The part of a workspace file that a bundle names under `trust`, such as the servers in `.mcp.json`, exactly as
   * the user trusted it. Gives `undefined` if it is absent or not trusted.
   */
  trusted(path: string): unknown;
  /** The folder whose file gave that part. */
  trustedFrom(path: string): string | undefined;
  /** The file that would give that part, if it is damaged and the workspace is trusted. */
  unreadable(path: string): string | undefined;
  /** The parsed files of one folder in `presets/`, by name. */
  presets(folder: string): Readonly<Record<string, unknown>>;
}

export const settingsFolder = ({ origin, workspace }: Host): string => origin ?? workspace;

/** Where the commands in a shared file such as `.mcp.json` expect to start: above the workspace, if it lies there. */
export function folderOfShared(host: Host, path: string): string {
  const folder = host.trustedFrom(path) ?? settingsFolder(host);
  return twinOf(host, folder) ?? folder;
}

/** In a worktree, its own counterpart of a path in the checkout. */
export function twinOf({ origin, workspace }: Host, path: string): string | undefined {
  if (origin === undefined || !isWithin(projectFolders(origin)[0] ?? origin, path)) return undefined;
  return join(workspace, relative(origin, path));
}

declare module '../kernel/declarations.ts' {
  interface Services {
    host: Host;
  }
}
