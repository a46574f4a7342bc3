// A whole session as a document.

/** `text` is the transcript as a terminal shows it, `json` the same items as data, and `jsonl` the log itself. */
export type ExportFormat = 'markdown' | 'html' | 'jsonl' | 'text' | 'json';

export interface SessionExport {
  /**
   * Gives the document in pieces that each end a line, so that its size does not matter. Of a damaged log it gives
   * a whole document with what can be read, and then throws.
   */
  render(id: string, format: ExportFormat): AsyncIterable<string>;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    sessionExport: SessionExport;
  }
}
