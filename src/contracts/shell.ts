// The only way in which tools start processes.
import type { Agent } from './agent.ts';
import type { Caller } from './sandbox.ts';

export interface Command {
  /** Run by a fresh `bash -c` or PowerShell, with nothing on its standard input. */
  script: string;
  /** If the script only runs one program: its absolute path and arguments, which start with no new shell. */
  argv?: readonly string[];
  /** Absolute. The workspace by default. */
  cwd?: string;
  /** The user wrote it. If it is unsandboxed, it shares a shell with others such, and what it starts may outlast it. */
  isUsers?: boolean;
  onOutput(bytes: Buffer, stream: 'stdout' | 'stderr'): void;
}

export type CommandExit = { code: number; signal?: undefined } | { code?: undefined; signal: string };

export interface RunningCommand {
  /** Resolves when the shell itself has ended and its output is delivered, whatever it left running. */
  readonly exited: Promise<CommandExit>;
  /** Signals the process group: SIGTERM, and SIGKILL after 3 seconds. */
  stop(): void;
}

export interface Shell {
  /** The language of the agent's scripts. It is PowerShell only on Windows. */
  dialect(agent: Agent): 'bash' | 'powershell';
  /** Starts a command under the caller's policy. It dies with the agent, and with dsh. */
  start(caller: Caller, command: Command): Promise<RunningCommand>;
}

/** Quotes text as one word for a POSIX shell. */
export const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** The same for PowerShell, which takes typographic quotes for plain ones. */
export const powerShellQuote = (text: string): string => `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

declare module '../kernel/declarations.ts' {
  interface Services {
    shell: Shell;
  }
}
