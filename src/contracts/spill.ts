// Output that is too long for the model is saved in a file that the session's tools can read.
import { join } from 'node:path';
import type { Host } from './host.ts';

/** The most bytes of one tool result that the model is sent. */
export const RESULT_LIMIT_BYTES = 50_000;

/** The one part of `$DSH_HOME` that a session's commands and file tools may read. Writers create it. */
export const savedOutputFolder = (host: Host, sessionId: string): string =>
  join(host.workspaceData, 'output', sessionId);

/** Stands between the head and the tail of a cut text. */
export const omissionNotice = (omittedBytes: number, savedAt?: string): string =>
  `\n[… ${omittedBytes} bytes omitted${savedAt ? `. The full output is in ${savedAt}; search it with grep, or read a part` : ''}]\n`;
