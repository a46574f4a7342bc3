// The permission preset that an agent works under.
import type { Agent } from './agent.ts';
import type { SandboxMode } from './sandbox.ts';

export interface PermissionPreset {
  name: string;
  sandbox: SandboxMode;
  approval: 'ask' | 'never';
}

export interface Permissions {
  preset(agent: Agent): PermissionPreset;
  /** Logged, and in force from the next tool call. */
  choose(agent: Agent, presetName: string): void;
}

declare module './session.ts' {
  interface LogEvents {
    'permission/preset': { preset: string };
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    permissions: Permissions;
  }
}
