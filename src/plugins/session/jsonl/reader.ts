// Reads a log as crashes and editors leave it, and tells damage that cost nothing from damage that did.
import type { Bookmark, LogReader } from '../../../contracts/session-store.ts';
import { isCoreEvent, LOG_VERSION, type LogEvent, type SessionHeader } from '../../../contracts/session.ts';
import { DshError, UsageError } from '../../../util/errors.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { readLines } from './lines.ts';

function readHeader(path: string): SessionHeader {
  const [first] = readLines(path, 4096);
  const header = tryParseJson(first?.text.trim() ?? '');
  if (!isRecord(header) || header.type !== 'session' || typeof header.version !== 'number') {
    throw new DshError('NOT_A_LOG', `${path} does not start like a dsh session log, so it was left alone.`);
  }
  if (header.version > LOG_VERSION) {
    throw new UsageError(
      'NEWER_LOG',
      `${path} was written by a newer dsh (format ${header.version}). Upgrade dsh.`,
    );
  }
  if (typeof header.cwd !== 'string' || typeof header.createdAt !== 'number')
    throw new DshError(
      'LOG_DAMAGED',
      `${path}:1: the header lacks its "cwd" or "createdAt". Mend that line.`,
    );
  return header as unknown as SessionHeader;
}

export function parseEvent(text: string): LogEvent | undefined {
  const event = tryParseJson(text);
  const isEvent =
    isRecord(event) && typeof event.type === 'string' && Number.isInteger(event.seq) && 'data' in event;
  return isEvent ? (event as unknown as LogEvent) : undefined;
}

/** Finds a whole record behind debris, such as the zeros that a power cut leaves. */
function salvage(text: string, seq: number): LogEvent | undefined {
  const marker = text.lastIndexOf(`","seq":${seq},`);
  return marker === -1 ? undefined : parseEvent(text.slice(text.lastIndexOf('{"type":"', marker)));
}

/** Starts after `bookmark`, and moves that past each event before it gives it. */
export function* readEvents(
  path: string,
  id: string,
  bookmark: Bookmark,
  from = 0,
  warn?: (message: string) => void,
): Generator<LogEvent> {
  let { line: lineNumber, seq } = bookmark;
  let firstDamaged: number | undefined;
  const damaged = (line: number, problem: string) =>
    new DshError(
      'LOG_DAMAGED',
      `${path}:${line}: ${problem}. "dsh resume ${id} --fork" continues from just before it.`,
    );
  for (const { text, next } of readLines(path, undefined, bookmark.offset)) {
    const ended = next !== undefined;
    if (++lineNumber === 1 || !/\S/.test(text)) continue;
    const event = parseEvent(text) ?? (ended ? salvage(text, seq) : undefined);
    if (!event || event.seq < seq) {
      if (ended) warn?.(`Skipped line ${lineNumber} of ${path}, which is ${event ? 'a repeat' : 'damaged'}.`);
      firstDamaged ??= lineNumber;
      continue;
    }
    if (event.seq > seq) throw damaged(firstDamaged ?? lineNumber, `event ${seq} is missing or damaged`);
    if (!event.ignorable && !isCoreEvent(event.type)) {
      throw damaged(lineNumber, `this dsh does not know the event "${event.type}", and may need an upgrade`);
    }
    firstDamaged = undefined;
    bookmark.seq = ++seq;
    // A last line without an ending is read again the next time, and then passed over as a repeat.
    if (ended) [bookmark.offset, bookmark.line] = [next, lineNumber];
    if (seq > from) yield event;
  }
}

/** The file's name is the id, so that a copied log is a session of its own. */
export function openReader(path: string, id: string): LogReader {
  return {
    header: { ...readHeader(path), id },
    read: (from, warn) => readEvents(path, id, { offset: 0, line: 0, seq: 0 }, from, warn),
  };
}
