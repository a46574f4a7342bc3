// How features describe themselves to a person. It is plain data, kept in the log, so that any surface can
// show it, and a session looks the same after the plugin that made it is gone. All text is untrusted.

export interface DiffHunk {
  oldStart: number;
  newStart: number;
  /** Each starts with a space, `-` or `+`, and has no line ending. */
  lines: readonly string[];
}

export interface ListItem {
  text: string;
  state?: 'pending' | 'active' | 'done';
}

export type CardBody =
  | { kind: 'text'; text: string }
  /** Prose for the user to read, such as a plan. It is never folded. */
  | { kind: 'markdown'; text: string }
  /** Shown whole and unformatted, with invisible characters escaped: a command that awaits approval. */
  | { kind: 'code'; text: string }
  /** What a command printed. `lines` counts all of it, where `text` may be an excerpt. */
  | { kind: 'output'; text: string; lines: number }
  | {
      kind: 'diff';
      path: string;
      added: number;
      removed: number;
      created?: boolean;
      /** The file is none of the user's, and no summary counts it. */
      scratch?: boolean;
      hunks: readonly DiffHunk[];
    }
  /** A pinned list stays in view, until a list with the same label replaces it. */
  | { kind: 'list'; items: readonly ListItem[]; pinned?: string }
  | { kind: 'progress'; done: number; total?: number };

/** Reads as `verb subject · detail`, such as "Edited src/cart.js" or "npm test · exit 1". */
export interface Card {
  verb?: string;
  subject: string;
  detail?: string;
  /** A look that changes nothing. Consecutive quiet cards share a line. */
  quiet?: boolean;
  /** The call worked but its outcome is bad, as with a nonzero exit code. */
  failed?: boolean;
  /** It only waits for an answer, so nothing shows until it has one. */
  awaitsUser?: boolean;
  /** Why it did not run, for a person. Without this they read what the model was told. */
  refusal?: string;
  /** The user asked for the body, so the transcript shows all of it. Its maker keeps it short. */
  unfolded?: boolean;
  body?: CardBody;
}
