// What reading a reply's stream takes on every wire.
import { ModelError, type Endpoint } from '../../contracts/llm.ts';
import { isRecord, tryParseJson } from '../../util/json.ts';

/** A piece of a stream as compatible servers send it: any field may be missing or null. */
export type Loose<T> = { [Key in keyof T]?: T[Key] | null };

export const bearer = ({ apiKey }: Endpoint): Record<string, string> =>
  apiKey ? { authorization: `Bearer ${apiKey}` } : {};

export const isDone = (data: string): boolean => data.trim() === '[DONE]';

/** A damaged event fails the reply, since skipping it could drop a piece of a command. */
export function parseEvent(data: string, { label }: Endpoint): object {
  const event = data.trim() === '' || isDone(data) ? {} : tryParseJson(data);
  if (!isRecord(event)) throw new ModelError('TRANSPORT', `${label} sent a damaged piece of its reply.`);
  return event;
}

/** Many times what any model holds. */
const MOST_TOKENS = 1e8;

/** Whether every count of tokens in a report of usage could be true. If one cannot, the rest deserve no belief. */
export const hasSoundCounts = (usage: unknown): boolean =>
  isRecord(usage) &&
  Object.entries(usage).every(([key, value]) =>
    /tokens$/i.test(key) && value != null
      ? Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MOST_TOKENS
      : !isRecord(value) || hasSoundCounts(value),
  );

export const cutOff = ({ label }: Endpoint): ModelError =>
  new ModelError('TRANSPORT', `${label} ended the stream before the reply was finished.`);

export const brokenOff = ({ label }: Endpoint, reason: string): ModelError =>
  new ModelError('SERVER', `${label} broke off its reply (${reason}).`);

export const isBrokenConnection = (error: unknown): boolean =>
  error instanceof ModelError && error.code === 'TRANSPORT';
