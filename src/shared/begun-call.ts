import type { LogEvent } from '../contracts/session.ts';

/** The tool that the model begins to write a call to with this event, if it does. */
export function toolBegunIn({ type, data }: LogEvent): string | undefined {
  if (type !== 'assistant/chunk' || data.chunk.type !== 'block-start') return undefined;
  return data.chunk.block.type === 'tool-call' ? data.chunk.block.name : undefined;
}
