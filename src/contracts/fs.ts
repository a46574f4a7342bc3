// The only way in which tools reach files. A provider shows the same files as the `shell` beside it.
import { DshError } from '../util/errors.ts';
import type { Agent } from './agent.ts';
import type { Caller } from './sandbox.ts';

export interface FileInfo {
  /** `special` is a pipe, a socket or a device. */
  kind: 'file' | 'folder' | 'special';
  size: number;
  /** Changes whenever the file does, and also when it is only touched. */
  stamp: string;
}

/**
 * All but `resolve` take a path that `resolve` gave, and throw `SANDBOX_DENIED` if the caller's policy does not
 * cover it. Other codes: `FS_NOT_FOUND`, `FS_NOT_FILE`, `FS_READ_ONLY`, `FS_STALE_VERSION` and `FS_IO_ERROR`.
 */
export interface FileSystem {
  /** The real, absolute form of a path that need not exist. It may start at the workspace or at `~`. */
  resolve(caller: Caller, path: string): Promise<string>;
  /** Whether the caller's policy covers the access. */
  permits(caller: Caller, access: 'read' | 'write', path: string): boolean;
  /** Whether the caller reaches a copy that only its session sees, as in the private `/tmp`. */
  isPrivate(caller: Caller, path: string): Promise<boolean>;
  stat(caller: Caller, path: string): Promise<FileInfo | undefined>;
  /** The names in a folder, or none if there is no such folder. */
  list(caller: Caller, path: string): Promise<string[]>;
  /** Gives fewer than `length` bytes only at the end of the file. */
  read(caller: Caller, path: string, start: number, length: number): Promise<FileInfo & { bytes: Buffer }>;
  /**
   * Replaces the content of the file that still has the stamp `replaces`, and nothing else about it. Without a
   * stamp it creates the file and its folders, and never overwrites.
   */
  write(caller: Caller, path: string, bytes: Buffer, replaces?: string): Promise<FileInfo>;
}

/** A file as a tool found it or left it. Equal versions mean equal content. */
export interface FileVersion {
  path: string;
  version: string;
}

/** The `escalation` of a tool that only reads `path`. Its body finds the real path there. */
export async function reading(fs: FileSystem, agent: Agent, path: string) {
  return { grants: [], reads: [await fs.resolve({ agent, grants: [] }, path)] } as const;
}

export const staleVersion = (path: string): DshError =>
  new DshError('FS_STALE_VERSION', `${path} has changed since it was last read. Read it again, then retry.`);

declare module '../kernel/declarations.ts' {
  interface Services {
    fs: FileSystem;
  }
  interface EmitEvents {
    /** A tool has read or written the file for this agent. */
    'fs/observed'(agent: Agent, file: FileVersion): void;
  }
  interface BailEvents {
    /** A tool is about to change a file that exists. An error refuses the change. */
    'fs/before-change'(agent: Agent, file: FileVersion): Error | undefined;
  }
}
