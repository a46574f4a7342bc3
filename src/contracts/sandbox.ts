// What commands and file tools may touch, and the ways to ask for more.
import type { Awaitable, Dispose } from '../kernel/index.ts';
import type { Agent } from './agent.ts';
import type { CardBody } from './card.ts';

/** The narrowest first. */
export const SANDBOX_MODES = ['read-only', 'workspace-write', 'danger-full-access'] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];

export const isWider = (mode: SandboxMode, than: SandboxMode): boolean =>
  SANDBOX_MODES.indexOf(mode) > SANDBOX_MODES.indexOf(than);

/** Leave to go beyond the sandbox, for one call. Paths are real and absolute. */
export type Grant =
  | { kind: 'network' | 'unsandboxed' }
  | { kind: 'read' | 'write' | 'socket'; path: string }
  | { kind: 'port'; port: number };

/** On whose behalf a file is touched or a command runs. */
export interface Caller {
  agent: Agent;
  grants: readonly Grant[];
  /** Withdraws a question that has to be answered before a command starts. */
  signal?: AbortSignal;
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
  /** What the tool itself fetches. Patterns are then read as hosts, and a deny rule for the network blocks it. */
  url?: string;
  /** Who the question says will act, if that is neither the command nor the tool. */
  actor?: string;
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
  /** Conveniences that this machine lacks. */
  limits?: readonly string[];
}

/** Covers a real path and all below it, down to the next rule. */
export interface PathRule {
  path: string;
  access: 'write' | 'read' | 'none';
  /** The session's own copy is meant, and not the host's. */
  private?: boolean;
  /** The session's temp folder, on a system that cannot give it a private `/tmp`. */
  scratch?: boolean;
  /** Named pipes here can be written to, although no file can. */
  pipes?: boolean;
  /** It is a unix socket, hidden so that nothing connects to it. */
  socket?: boolean;
  /**
   * Git tracks it. If it can be read, a mount would break `git switch`, and only the file tools need obey the rule.
   * If it is hidden, it must not look empty or deleted.
   */
  tracked?: boolean;
  /** A copy with no secrets, to be shown in place of this hidden file. */
  standIn?: string;
}

/** A path through which the host could be made to run something. It need not exist, and may be a link. */
export interface ProtectedPath {
  path: string;
  /** Says what in it is a danger. Of `whole`, all is. An `inert` one runs nothing unless the user trusts it. */
  kind: 'git-entry' | 'git-config' | 'git-hooks' | 'git-commondir' | 'whole' | 'inert';
}

export interface SandboxPolicy {
  /** One for each path, parents first, starting with the root. A path need not exist. */
  rules: readonly PathRule[];
  /** Whether it has the host's network, in place of the session's loopback. */
  network: boolean;
}

/** What the sandboxes of one session share: a private `/tmp`, and a loopback. */
export interface Enclosure {
  /** Where dsh finds the private `/tmp`. */
  readonly tmp: string;
  /** Where dsh finds the session's own copy of each cache that has one. The other caches are read-only. */
  readonly copies?: ReadonlyMap<string, string>;
  /** The network namespace that holds the session's loopback, if there is one. */
  readonly loopback?: { pid: number; enter: readonly string[] };
  /** True if it cannot keep commands off the host's network. */
  readonly sharesHostNetwork?: boolean;
  /** Conveniences that this machine lacks. None of them weakens the policy. */
  readonly limits: readonly string[];
  /** False once something has ended it. */
  isOpen(): boolean;
  /** The command line that runs `argv` under `policy`. */
  wrap(policy: SandboxPolicy, argv: readonly string[]): string[];
  /** Catches up with what the host has changed in its `/tmp`. */
  refresh(): void;
  /** Whether the private `/tmp` shows the host's file at `path`, which the session has neither changed nor removed. */
  mirrors?(path: string): boolean;
  close(): Promise<void>;
}

/** What the probe tries besides a write outside the workspace, which every backend has to stop. */
export type Canary = 'chmod' | 'protected' | 'hidden' | 'hidden-name' | 'network';

/** A way to enforce policies. The lowest rank that passes the canary probe is used. */
export interface SandboxBackend {
  name: string;
  rank: number;
  /** What the user can do to make it work. */
  remedy: string;
  /** What it does not enforce, a sentence each. With any, it is `partial`, and the user has to accept that. */
  missing?: readonly string[];
  /** The canaries that `missing` owns up to, and that may therefore get through. */
  gaps?: readonly Canary[];
  /** Replaces the shared probe, which needs bash. Gives the limits, or throws what is wrong. */
  probe?(): Promise<readonly string[]>;
  /** Changes whenever the probe might come out differently. Throws if a program is missing. */
  fingerprint(): Awaitable<string>;
  /** `caches` are the folders besides `/tmp` that policies will mark `private`. A probe has no session. */
  open(caches?: readonly string[], sessionId?: string): Promise<Enclosure>;
}

/** A confined program that is about to start. */
export interface SandboxStart {
  caller: Caller;
  enclosure: Enclosure;
  /** Resolves when it has gone with all that it started, or has failed to start. */
  ended: Promise<void>;
}

/** How to spawn a program. Nothing in `env` can make the launcher load code from the workspace. */
export interface Invocation {
  argv: readonly string[];
  env: Readonly<Record<string, string>>;
}

export interface Sandbox {
  /** `again` probes anew, whatever is remembered. */
  status(options?: { again?: boolean }): Promise<SandboxStatus>;
  /** Whether the policy lets the caller read or write a real, absolute path. */
  permits(caller: Caller, access: 'read' | 'write', path: string): boolean;
  /** Where dsh finds the file that the caller's commands see at `path`. They differ in `/tmp` and caches. */
  hostPath(caller: Caller, path: string): Promise<string>;
  /** As the `mirrors` of the agent's enclosure, if one is open. */
  mirrors?(agent: Agent, path: string): boolean;
  /**
   * What confines the caller, if anything does. With no grants, it is the same object for as long as a sandbox
   * that was started under it still enforces it.
   */
  policy(caller: Caller): SandboxPolicy | undefined;
  /** The workspace, the worktree around it and the added folders, whatever the mode. */
  workFolders(): readonly string[];
  /** As they are at this moment. */
  protectedPaths(): ProtectedPath[];
  /** The variables that the caller's commands get. Ask once `launch` has called `start`. */
  environment(caller: Caller): Record<string, string>;
  /**
   * Has `start` spawn `argv` under the policy, and lets it use the named pipes in the folder `pipes`. If `start`
   * fails, the backends are probed again and it gets one more try. Throws `SANDBOX_UNAVAILABLE`, or
   * `SANDBOX_PARTIAL`.
   */
  launch<T extends { ended: Promise<unknown> }>(
    caller: Caller,
    program: { argv: readonly string[]; pipes: string },
    start: (launch: Invocation) => Promise<T>,
  ): Promise<T>;
  registerBackend(backend: SandboxBackend): Dispose;
}

/** For a backend without namespaces, whose commands use the host's loopback. */
export const plainEnclosure = (limits: readonly string[], wrap: Enclosure['wrap']): Enclosure => ({
  tmp: '/tmp',
  sharesHostNetwork: true,
  limits,
  wrap,
  isOpen: () => true,
  refresh: () => undefined,
  close: () => Promise.resolve(),
});

/** On Windows no shell stands between launcher and command, so this variable brings the command's, as JSON. */
export const COMMAND_ENV = 'DSH_COMMAND_ENV';

/** Consent to a `partial` backend. Without this service, such a backend runs nothing. */
export interface PartialSandbox {
  /** Whether a rule or an earlier answer covers all that is missing. */
  isAccepted(status: SandboxStatus): Promise<boolean>;
  /** Asks unless it is accepted. Throws `SANDBOX_PARTIAL` for a no, and if nobody can be asked. */
  require(status: SandboxStatus, signal?: AbortSignal): Promise<void>;
}

/** The first line of every denial, which models have learnt to recognise. */
export const denialNotice = (mode: SandboxMode): string => `[sandbox: file access denied under ${mode} mode]`;

declare module '../kernel/declarations.ts' {
  interface Services {
    sandbox: Sandbox;
    partialSandbox: PartialSandbox;
  }
  interface SerialEvents {
    /** A throw keeps it from starting. */
    'sandbox/starting'(start: SandboxStart): Awaitable<void>;
  }
}
