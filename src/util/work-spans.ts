// When the agent could write in a workspace. Nothing tells who changed a file, but its ctime tells when, and no
// command can set that. A span is a file that is named for its start, and whose mtime is its end.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from './files.ts';

export interface WorkSpan {
  file: string;
  pid: number;
  from: number;
  until: number;
}

/** A span is `open` while it lasts, and after a crash. A `granted` one is that of a single call with grants. */
type SpanState = 'open' | 'ended' | 'granted';

export const spanFolder = (workspaceData: string, state: SpanState): string =>
  join(workspaceData, 'work', state);

export function readSpans(workspaceData: string, state: SpanState): WorkSpan[] {
  const folder = spanFolder(workspaceData, state);
  return namesIn(folder).flatMap((name) => {
    const [from = NaN, pid = NaN] = name.split('-').map(Number);
    const file = join(folder, name);
    const until = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    return until === undefined || Number.isNaN(from + pid) ? [] : { file, pid, from, until };
  });
}

export const isInSpan = ({ from, until }: WorkSpan, time: number): boolean => from <= time && time <= until;

export function wasAtWork(workspaceData: string, times: readonly number[]): boolean {
  const spans = [...readSpans(workspaceData, 'open'), ...readSpans(workspaceData, 'ended')];
  return spans.some((span) => times.some((time) => isInSpan(span, time)));
}
