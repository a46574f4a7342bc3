// Counts what requests use, for listeners of `llm/stream`.
import type { Chunk } from './llm.ts';
import type { Usage } from './message.ts';
import type { LogEvent } from './session.ts';

export interface Reading {
  /** The provider's last count, if it gave one. */
  usage?: Usage;
  /** The reply came to its end. */
  isWhole: boolean;
}

/** Passes a reply through, and tells `onEnd` about it however it ends. */
export async function* metered(
  chunks: AsyncIterable<Chunk>,
  onEnd: (reading: Reading) => void,
): AsyncGenerator<Chunk> {
  const reading: Reading = { isWhole: false };
  try {
    for await (const chunk of chunks) {
      if (chunk.type === 'usage') reading.usage = chunk.usage;
      if (chunk.type === 'finish') reading.isWhole = true;
      yield chunk;
    }
  } finally {
    onEnd(reading);
  }
}

export interface Spending {
  /** Requests to a model. */
  steps: number;
  /** One without a cost makes the cost of the whole run unknown. */
  usage?: Usage;
}

/** Stands for work of which no count came. */
export const UNCOUNTED: Usage = { inputTokens: 0, outputTokens: 0 };

/** What an event says was used beside the replies of the conversation. */
export function usageBeside({ type, data }: LogEvent): Usage | undefined {
  const counts =
    type === 'tool/usage' ||
    type === 'aside/usage' ||
    type === 'subagent/end' ||
    type === 'compaction/summary';
  return counts ? data.usage : undefined;
}

declare module './session.ts' {
  interface LogEvents {
    /** What a tool's own service charged. Budgets hear of it through `usage/elsewhere`. */
    'tool/usage': { usage: Usage };
  }
}

declare module '../kernel/declarations.ts' {
  interface EmitEvents {
    /** In the agent's scope. This much more was used outside `llm/stream`, as by a search or an outside agent. */
    'usage/elsewhere'(spending: Spending): void;
  }
}
