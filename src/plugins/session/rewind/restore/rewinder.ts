// Rewinds one session, and undoes that.
import type { CardBody } from '../../../../contracts/card.ts';
import { textOf } from '../../../../contracts/message.ts';
import type { RewindPoint, RewindReport, RewindRequest } from '../../../../contracts/rewind.ts';
import type { SessionStore } from '../../../../contracts/session-store.ts';
import type { Session } from '../../../../contracts/session.ts';
import { diffOf } from '../../../../shared/diff-of.ts';
import { UsageError } from '../../../../util/errors.ts';
import { contentOf } from '../changes.ts';
import { isText } from '../lines.ts';
import type { Change } from '../store/entry.ts';
import type { Store } from '../store/store.ts';
import type { Timeline } from '../timeline.ts';
import { markTranscript, tellModel } from './announce.ts';
import { leave, planFiles, type FilePlan } from './plan.ts';
import { branchMismatch, loadRestored, select, type Restored } from './selection.ts';
import { worktreesLeft } from './worktrees.ts';
import { writeChanges } from './write.ts';

const QUOTE_LENGTH = 60;

/** One call of the service. */
export interface Job {
  session: Session;
  timeline: Timeline;
  store: Store;
  logs: SessionStore;
  hasWritten?: boolean;
}

const changesIn = (plans: readonly FilePlan[]): Change[] => plans.flatMap(({ change }) => change ?? []);

const reportOf = (plans: readonly FilePlan[], caveats: string[]): RewindReport => ({
  files: plans.map(({ file }) => file),
  caveats,
});

function quote({ text }: RewindPoint): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return `"${line.length > QUOTE_LENGTH ? `${line.slice(0, QUOTE_LENGTH).toWellFormed()}…` : line}"`;
}

function plan({ store, timeline, logs }: Job, request: RewindRequest, onlyPath?: string) {
  const point = timeline.points.find(({ seq }) => seq === request.point);
  if (!point)
    throw new UsageError(
      'NO_REWIND_POINT',
      `Event ${request.point} is no message of yours in this conversation.`,
    );
  const { wishes, left, steps, caveats } = select(store, timeline, request);
  const wanted = wishes.filter(({ path }) => onlyPath === undefined || path === onlyPath);
  const worktrees = worktreesLeft(
    logs,
    timeline.delegations.filter(({ seq }) => seq > point.seq),
  );
  return {
    point,
    steps,
    plans: [...planFiles(store, wanted), ...left],
    caveats: [...new Set([...caveats, ...worktrees])],
  };
}

function write(job: Job, plans: readonly FilePlan[]): FilePlan[] {
  job.hasWritten = true;
  const failures = writeChanges(job.store, changesIn(plans));
  return plans.map((plan) => {
    const reason = failures.get(plan.file.path);
    return reason === undefined ? plan : leave(plan.file, 'failed', `not undone: ${reason}`);
  });
}

/** Saves the part of a rewind that concerns the chosen paths, and gives its id if there is such a part. */
function save({ objects }: Store, { changes, steps }: Restored, isChosen: (path: string) => boolean) {
  const part: Restored = {
    changes: changes.filter(({ path }) => isChosen(path)),
    steps: steps.filter(({ path }) => isChosen(path)),
  };
  return part.steps.length > 0 ? objects.putJson(part) : undefined;
}

function wholeText(session: Session, point: RewindPoint): string {
  for (const event of session.events())
    if (event.seq === point.seq && event.type === 'user/message') return textOf(event.data);
  return point.text;
}

export function preview(job: Job, request: RewindRequest): RewindReport {
  const { plans, caveats } = plan(job, request);
  return reportOf(plans, caveats);
}

export function diff(job: Job, request: RewindRequest, path: string): CardBody | undefined {
  const [change] = changesIn(plan(job, request, path).plans);
  if (!change) return undefined;
  const [from, to] = [change.before, change.after].map((entry) => contentOf(job.store.objects, entry));
  return from && to && isText(from) && isText(to) ? diffOf(path, from.toString(), to.toString()) : undefined;
}

export async function apply(job: Job, request: RewindRequest): Promise<RewindReport & { text?: string }> {
  const { session, store } = job;
  const { point, plans, steps, caveats } = plan(job, request);
  const conversation = request.scope !== 'files';
  // An undo must not be spent on a rewind that did nothing.
  if (!conversation && changesIn(plans).length === 0) return reportOf(plans, caveats);
  const earlier = conversation ? { seqs: session.surfaceBefore(point.seq) } : undefined;
  const text = conversation ? wholeText(session, point) : undefined;
  const record = (plans: readonly FilePlan[]) => {
    const left = new Set(plans.flatMap(({ file }) => (file.left ? file.path : [])));
    return save(store, { changes: changesIn(plans), steps }, (path) => !left.has(path));
  };

  session.append('rewind/start', { point: point.seq, restored: record(plans), branch: store.branch() });
  session.write();
  const done = write(job, plans);
  const report = reportOf(done, caveats);
  if (earlier) session.append('surface/restore', earlier);
  else
    tellModel(session, `The user undid your changes to files since their message ${quote(point)}.`, report);
  session.append('rewind/end', { conversation, restored: record(done) });
  markTranscript(session, { verb: 'Rewound', subject: `to before ${quote(point)}`, conversation }, report);
  await session.flush();
  return { ...report, text };
}

export async function undo(job: Job): Promise<RewindReport & { isPartial: boolean }> {
  const { session, store, timeline } = job;
  const rewind = timeline.rewinds.at(-1);
  if (!rewind) throw new UsageError('NOTHING_TO_UNDO', `Session ${session.id} has no rewind to undo.`);
  const restored = loadRestored(store.objects, rewind.restored);
  const wishes = restored?.changes.map((change) => ({ path: change.path, changes: [change] })) ?? [];
  const mismatch = branchMismatch(rewind.branch, store.branch());
  const plans = mismatch
    ? wishes.map((wish) => leave(wish, 'conflict', `not undone: ${mismatch}`))
    : write(job, planFiles(store, wishes));
  // Without a copy, no later try could do better.
  const toRetry = new Set(
    plans.flatMap(({ file }) => (file.left && file.left !== 'unsaved' ? file.path : [])),
  );
  const remaining = restored && save(store, restored, (path) => toRetry.has(path));
  const caveats = restored
    ? []
    : ['The checkpoint of that rewind has expired, so the files stay as they are.'];
  if (remaining) caveats.push('Once the cause is gone, undo again for the files that were left.');
  const report = reportOf(plans, caveats);
  const isPartial = !restored || plans.some(({ file }) => file.left);

  const conversation = rewind.hidden.length > 0;
  const since = session.surface().flatMap(({ seq }) => (seq > rewind.seq ? seq : []));
  if (conversation)
    session.append('surface/restore', { seqs: [...session.surfaceBefore(rewind.seq), ...since] });
  if (since.length > 0)
    tellModel(session, 'The user brought back changes of yours that they had undone.', report);
  session.append('rewind/undo', { remaining });
  const verb = isPartial ? 'Partly undid' : 'Undid';
  markTranscript(session, { verb, subject: 'the rewind', conversation }, report);
  await session.flush();
  return { ...report, isPartial };
}
