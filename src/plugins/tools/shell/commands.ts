// What the two ways of running commands share.
import type { Caller } from '../../../contracts/sandbox.ts';
import type { Command, RunningCommand } from '../../../contracts/shell.ts';

/** Nobody reads along, and nobody can answer a prompt. */
export const UNATTENDED = {
  NO_COLOR: '1',
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
};

export type PlacedCommand = Command & { cwd: string };

/** One agent's commands. */
export interface AgentCommands {
  /** Starts the sandbox early. */
  prepare?(): Promise<void>;
  start(caller: Caller, command: PlacedCommand): Promise<RunningCommand>;
  /** Ends every process. Unless that is for good, later commands start afresh. */
  close(options: { forGood: boolean }): Promise<void>;
}
