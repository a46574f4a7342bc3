// Tells the person and the model about a rewind.
import { reminder } from '../../../../contracts/message.ts';
import type { RewindFile, RewindReport } from '../../../../contracts/rewind.ts';
import type { Session } from '../../../../contracts/session.ts';
import { plural } from '../../../../util/text.ts';

const LISTED_FILES = 50;

const changedIn = ({ files }: RewindReport) => files.filter(({ action }) => action !== 'leave');

function listOf(files: readonly RewindFile[], describe: (file: RewindFile) => string): string[] {
  const more = files.length - LISTED_FILES;
  return [...files.slice(0, LISTED_FILES).map(describe), ...(more > 0 ? [`and ${more} more`] : [])];
}

export function markTranscript(
  session: Session,
  { conversation, ...heading }: { verb: string; subject: string; conversation: boolean },
  report: RewindReport,
): void {
  const changed = changedIn(report);
  const files = plural(changed.length, 'file');
  const detail = !conversation ? files : changed.length > 0 ? `conversation and ${files}` : 'conversation';
  const leftFirst = [...report.files.filter(({ left }) => left), ...changed];
  const lines = [...listOf(leftFirst, ({ path, detail }) => `${path}: ${detail}`), ...report.caveats];
  const body =
    lines.length > 0 ? ({ kind: 'list', items: lines.map((text) => ({ text })) } as const) : undefined;
  const failed = report.files.some(({ left }) => left === 'failed') || undefined;
  session.append('transcript/card', { card: { ...heading, detail, failed, body } });
}

/** For when files have changed in a way that the conversation does not show. */
export function tellModel(session: Session, what: string, report: RewindReport): void {
  const changed = changedIn(report);
  if (changed.length === 0) return;
  const lines = listOf(changed, ({ path, action }) => `- ${path}${action === 'delete' ? ' (deleted)' : ''}`);
  const text = [`${what} Read these files again before you rely on them:`, ...lines].join('\n');
  session.append('user/message', reminder('rewind', text));
}
