// The allow and deny rules that are in force.
import type { Dispose } from '../kernel/index.ts';
import type { ValidToolCall } from './tools.ts';

/** Paths are real and absolute. Without a `pattern`, a rule covers every command or call. */
export type Rule =
  | { kind: 'network' | 'unsandboxed'; pattern?: string }
  | { kind: 'read' | 'write' | 'socket'; path: string }
  | { kind: 'port'; port: number }
  | { kind: 'partial-sandbox' }
  | { kind: 'tool'; name: string; pattern?: string };

export interface Rules {
  /** From the command line and the config files. */
  readonly allow: readonly Rule[];
  /** Those, and what plugins have added. It is the same list until it changes. */
  readonly deny: readonly Rule[];
  /** Holds until the caller unloads. Throws `INVALID_RULE` for a pattern that would protect nothing. */
  addDeny(rule: Rule): Promise<Dispose>;
  /** The first of `rules` that would block the call, if they were deny rules. */
  matching(rules: readonly Rule[], call: ValidToolCall): Promise<Rule | undefined>;
  /** For a guard, which cannot wait: whether `rules` would allow the whole of a call, or deny any part of it. */
  tests(): Promise<Record<'allows' | 'denies', (rules: readonly Rule[], call: ValidToolCall) => boolean>>;
  /** The allow rules that the user saved for this workspace by answering "always". */
  remembered(): Promise<string[]>;
  /** Throws `UNKNOWN_RULE` unless the rule is one of those. */
  forget(rule: string): Promise<void>;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    rules: Rules;
  }
}
