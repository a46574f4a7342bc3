// The only way in which tools start processes.
import type { Caller } from './sandbox.ts';

export interface Command {
  /** Run by a fresh `bash -c`, with nothing on its standard input. */
  script: string;
  /** Absolute. The workspace by default. */
  cwd?: string;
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
  /** The language of `script`. Only Windows can be without a bash. */
  dialect(): Promise<'bash' | 'powershell'>;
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
