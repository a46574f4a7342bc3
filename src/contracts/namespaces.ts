// What the Linux backends share: a session's namespaces, and one plan of mounts for each policy.
import type { Enclosure, SandboxPolicy } from './sandbox.ts';

export type Mount =
  | { kind: 'bind'; source: string; target: string; writable: boolean }
  /** An empty folder, made read-only once the mounts inside it are in place. */
  | { kind: 'empty'; target: string }
  /** A `/proc` that shows only the sandbox, and a `/dev` with only the harmless devices. */
  | { kind: 'proc' | 'dev'; target: string };

export interface SessionNamespaces extends Omit<Enclosure, 'wrap'> {
  /** Why there are none, if so. The private `/tmp` is then a plain folder. */
  readonly failure?: string;
  /** Those that commands keep. They would be void in a further user namespace. */
  readonly capabilities: readonly string[];
  /** An empty folder to build a root on. */
  readonly stage: string;
  /** The start of a command line that runs the rest as root of the namespaces, on the host's network or not. */
  enter(network: 'host' | 'private'): string[];
  /** In the order in which to make them. Sources are as seen after `enter`. */
  mounts(policy: SandboxPolicy): Mount[];
}

export interface Namespaces {
  open(caches?: readonly string[], sessionId?: string): Promise<SessionNamespaces>;
}

/** What root needs to work in another user's workspace. */
export const OWNER_CAPABILITIES: readonly string[] = ['dac_override', 'fowner'];

/** The start of a command line that takes every other capability from root, for good. */
export const keepingOnly = (capabilities: readonly string[]): string[] => [
  'setpriv',
  `--bounding-set=${['-all', ...capabilities].join(',+')}`,
  '--inh-caps=-all',
];

declare module '../kernel/declarations.ts' {
  interface Services {
    namespaces: Namespaces;
  }
}
