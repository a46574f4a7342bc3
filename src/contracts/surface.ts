// The front end of a run. Boot mounts the whole tree and audits it, and only then starts the surface.
import type { Notice } from './interact.ts';
import type { RunResult } from './run-result.ts';

export const OUTPUT_FORMATS = ['text', 'json', 'stream-json'] as const;

/** What a one-shot run is to print. */
export interface Output {
  format: (typeof OUTPUT_FORMATS)[number];
  /** A JSON Schema for the answer. */
  schema?: unknown;
  /** Takes the result as far as it is known. The command line prints the last one, however the run ends. */
  report(result: RunResult): void;
}

export interface Launch {
  /** Submitted at once. */
  prompt?: string;
  /** The `@` words that are only in what was piped in beside the task, which may be anybody's text. */
  foreignMentions?: readonly string[];
  /** The lines that were typed before the surface was up, for its input box. */
  draft?: readonly string[];
  /** The whole id of a session to continue. */
  sessionId?: string;
  /** A slash command that runs before the prompt, such as the one that picks a session. */
  command?: string;
  /** The session is deleted at exit, so nothing offers to resume it. */
  throwaway?: boolean;
  output?: Output;
  /** What boot has to tell the user. */
  notices: readonly Notice[];
  /** Aborts on SIGINT, SIGTERM and SIGHUP. The surface then stops its work and returns. */
  signal: AbortSignal;
}

/** The user has picked a session of another workspace, which needs a tree of its own. */
export interface Move {
  sessionId: string;
  fork?: boolean;
  /** The launch's prompt, if it has not been submitted. */
  prompt?: string;
}

export interface Surface {
  /** It is refused unless stdin and stdout are a terminal. */
  needsTerminal?: boolean;
  /** Gives the exit code. The terminal is restored by the time it returns or throws. */
  run(launch: Launch): Promise<number | Move>;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    surface: Surface;
  }
}
