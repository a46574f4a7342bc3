// The engines behind the `web_search` tool.
import type { Dispose } from '../kernel/index.ts';

export interface SearchHit {
  url: string;
  title?: string;
  snippet?: string;
  date?: string;
}

export interface SearchEngine {
  /** The host that the queries go to, or `undefined` while the engine is not configured. */
  host(): string | undefined;
  /** The price of a query that finds something. Without it, searching is free. */
  costUsd?: number;
  /** The best first. What it throws goes to the model. */
  search(query: string, count: number, signal: AbortSignal): Promise<SearchHit[]>;
}

export interface WebSearch {
  /** Of the engines that are configured, the one registered last is used. */
  register(engine: SearchEngine): Dispose;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    webSearch: WebSearch;
  }
}
