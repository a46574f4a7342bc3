// Reads a log as crashes and editors leave it, and tells damage that cost nothing from damage that did.
import type { LogReader } from '../../../contracts/session-store.ts';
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

function* readEvents(
  path: string,
  id: string,
  from: number,
  warn?: (message: string) => void,
): Generator<LogEvent> {
  let lineNumber = 0;
  let seq = 0;
  let firstDamaged: number | undefined;
  const damaged = (line: number, problem: string) =>
    new DshError(
      'LOG_DAMAGED',
      `${path}:${line}: ${problem}. "dsh resume ${id} --fork" continues from just before it.`,
    );
  for (const { text, ended } of readLines(path)) {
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
    if (seq++ >= from) yield event;
  }
}

/** The file's name is the id, so that a copied log is a session of its own. */
export function openReader(path: string, id: string): LogReader {
  return { header: { ...readHeader(path), id }, read: (from = 0, warn) => readEvents(path, id, from, warn) };
}
