// Finds a log's title without parsing the whole log.
import { textOf } from '../../../contracts/message.ts';
import { MAX_TITLE_LENGTH, tidyTitle } from '../../../contracts/session-store.ts';
import { shorten } from '../../../view/inert.ts';
import { offsetsOf, readLines } from './lines.ts';
import { openReader, parseEvent } from './reader.ts';

const PROMPT_LENGTH = 80;
const RENAME = '\n{"type":"session/title"';
/** An earlier look may have ended in the middle of a rename. */
const OVERLAP_BYTES = 4096;

function lastRename(path: string, from: number, to: number): string | undefined {
  for (const offset of offsetsOf(path, RENAME, Math.max(0, from - OVERLAP_BYTES), to).reverse()) {
    const [line] = readLines(path, OVERLAP_BYTES, offset + 1);
    const event = parseEvent(line?.text ?? '');
    if (event?.type === 'session/title') return shorten(tidyTitle(event.data.title), MAX_TITLE_LENGTH);
  }
  return undefined;
}

function firstPrompt(path: string): string {
  for (const { type, data } of openReader(path, '').read()) {
    const messages = type === 'agent/inbox/spliced' ? data.inserted : type === 'user/message' ? [data] : [];
    const first = messages.find(({ source }) => source.kind === 'user');
    if (first) return shorten(tidyTitle(textOf(first).trimStart().slice(0, 2000)), PROMPT_LENGTH);
  }
  return '';
}

/** `earlier` is what the log was called when it was shorter. A damaged log has no title, and is still listed. */
export function titleOf(path: string, size: number, earlier?: { size: number; title: string }): string {
  try {
    if (earlier?.title && earlier.size < size) return lastRename(path, earlier.size, size) ?? earlier.title;
    return lastRename(path, 0, size) ?? firstPrompt(path);
  } catch {
    return '';
  }
}
