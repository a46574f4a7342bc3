// Hands the pager each scope's files, and compares a file when the user turns to it.
import type { CardBody } from '../../../contracts/card.ts';
import type { CommandCall } from '../../../contracts/commands.ts';
import type { FilePage, FileSet, PagerTab } from '../../../contracts/pager.ts';
import type { Revision, RevisedFile } from '../../../contracts/rewind.ts';
import type { Context } from '../../../kernel/index.ts';
import { diffOf } from '../../../shared/diff-of.ts';
import { decodeText } from '../../../util/encoding.ts';
import { scratchGit } from './scratch-git.ts';
import { MAX_BYTES, uncommitted } from './uncommitted.ts';

const words = (text: string): CardBody => ({ kind: 'text', text });

/** Git may keep a file with other line ends than the working copy has, and every line would then differ. */
const textOf = (bytes: Buffer) => decodeText(bytes).replaceAll('\r\n', '\n');

function bodyOf({ path, change }: RevisedFile, { before, after }: Revision): CardBody {
  if (!before || !after || Math.max(before.length, after.length) > MAX_BYTES)
    return words(`It is no ordinary file, is larger than ${MAX_BYTES >> 20} MiB, or has no saved copy.`);
  const [was, is] = [textOf(before), textOf(after)];
  if (was.includes('\0') || is.includes('\0')) return words('It is a binary file.');
  const diff = diffOf(path, was, is);
  if (diff.hunks.length > 0) return diff;
  if (change !== 'modified') return words('It is empty.');
  if (is.includes('\ufffd')) return words('It is not UTF-8, and nothing that can be shown differs.');
  return words('Only its line ends or its permissions differ.');
}

function setOf(files: readonly RevisedFile[], ifNone: string, note?: string): FileSet {
  const pages = files.map((file): FilePage => ({
    ...file,
    bodies: async () => (await file.revisions()).map((revision) => bodyOf(file, revision)),
  }));
  return { files: pages, note: files.length === 0 ? ifNone : note };
}

export async function review(ctx: Context, { agent: { session }, signal }: CommandCall): Promise<void> {
  const rewind = ctx.get('rewind');
  const lastTurn = session.last('turn/files')?.data.turn;
  const closing = new AbortController();
  const agentsTab = (label: string, turn?: number): PagerTab => ({
    label,
    load: async () =>
      setOf((await rewind?.revisedFiles(session, turn)) ?? [], 'No change by the agent is in force.'),
  });
  const tabs = rewind ? [agentsTab('last turn', lastTurn), agentsTab('session')] : [];
  tabs.push({
    label: 'uncommitted',
    async load() {
      const git = await scratchGit(ctx.host, AbortSignal.any([signal, closing.signal]));
      const mayWriteAll = ctx.get('sandbox')?.workFolders().includes(git.top) ?? false;
      const { files, more } = await uncommitted(git, ctx.host.workspace, mayWriteAll);
      return setOf(files, 'Everything is committed.', more > 0 ? `${more} more are not listed` : undefined);
    },
  });
  const start = lastTurn === undefined ? tabs.length - 1 : 0;
  await ctx.interact.pager('Diff', { kind: 'files', tabs, start }, signal).finally(() => closing.abort());
}
