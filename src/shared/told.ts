import type { Message } from '../contracts/message.ts';

/** What these messages tell the model on behalf of the plugin `name`: the newest value of each key in their `data`. */
export function toldBy(name: string, messages: readonly Message[]): Map<string, unknown> {
  const told = new Map<string, unknown>();
  for (const { source } of messages)
    if (source.kind === 'context' && source.name === name)
      for (const [key, value] of Object.entries(source.data ?? {})) told.set(key, value);
  return told;
}
