// What commands and file tools may touch, and the ways to ask for more.
import type { Agent } from './agent.ts';
import type { CardBody } from './card.ts';

export type SandboxMode = 'read-only' | 'workspace-write' | 'danger-full-access';

/** Leave to go beyond the sandbox, for one call. Paths are real and absolute. */
export type Grant = { kind: 'network' | 'unsandboxed' } | { kind: 'read' | 'write'; path: string };

/** On whose behalf a file is touched or a command runs. */
export interface Caller {
  agent: Agent;
  grants: readonly Grant[];
}

/** What a tool call would do, in the terms of permission rules. */
export interface Escalation {
  /** Empty if it stays inside the sandbox. */
  grants: readonly Grant[];
  /** The shell command that it runs, and where. */
  command?: string;
  cwd?: string;
  /** The real paths that it reads and writes, which deny rules are checked against. */
  reads?: readonly string[];
  writes?: readonly string[];
  /** What the pattern of a rule such as `web_fetch(HOST)` is matched against, if there is no command. */
  target?: string;
  /** The model's reason. */
  justification?: string;
  /** What the user is shown, such as a diff. By default it is the command. */
  preview?: CardBody;
}

export interface SandboxStatus {
  /** Absent if no backend works here, in which case confined commands fail with `SANDBOX_UNAVAILABLE`. */
  backend?: string;
  enforcement: 'full' | 'partial' | 'none';
  /** What is not enforced, or why no backend works, with the remedy. */
  missing: readonly string[];
}

export interface Sandbox {
  status(): Promise<SandboxStatus>;
  /** Whether the policy lets the caller read or write a real, absolute path. */
  permits(caller: Caller, access: 'read' | 'write', path: string): boolean;
  /** Where dsh finds the file that the caller's commands see at `path`. They differ in the private `/tmp`. */
  hostPath(caller: Caller, path: string): Promise<string>;
}

/** The first line of every denial, which models have learnt to recognise. */
export const denialNotice = (mode: SandboxMode): string => `[sandbox: file access denied under ${mode} mode]`;

declare module '../kernel/declarations.ts' {
  interface Services {
    sandbox: Sandbox;
  }
}
