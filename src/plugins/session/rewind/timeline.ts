// What the log says about checkpoints and rewinds. Whatever may be large is in the store, under an id.
import { textOf } from '../../../contracts/message.ts';
import type { RewindPoint } from '../../../contracts/rewind.ts';
import type { Fold, LogEvent, LogEvents } from '../../../contracts/session.ts';
import type { Entry } from './store/entry.ts';

const TEXT_LENGTH = 200;

/** What a path held when dsh looked, and the times at which it may have come to hold that. */
export interface Sighting {
  entry: Entry | null;
  changedAt: number[];
  /** The file is older than the checkpoint, whatever name it had then. */
  old?: boolean;
  /** So is its last write. */
  unwritten?: boolean;
}

/** One write by a file tool. */
export interface ToolWrite {
  path: string;
  before: Sighting;
  after: Entry | null;
  /** The nearest folder that existed, with the change time that the write replaced and the one that it left. */
  folder?: { path: string; before: number; after: number };
}

interface OnBranch {
  /** It is empty if none was checked out. */
  branch?: string;
}

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    /** `uncovered` says why there is no snapshot, and `jobs` that background jobs were running. */
    'checkpoint/start': {
      id: string;
      at: number;
      snapshot?: string;
      uncovered?: string;
      jobs?: boolean;
    } & OnBranch;
    /** The store of this workspace holds what later events name. */
    'checkpoint/place': { workspace: string };
    'checkpoint/write': ToolWrite;
    /**
     * `steps` is the id of a `Step[]`, and `uncovered` says why it holds only the file tools' changes. `repository`
     * says that the snapshots were of the repository around the workspace.
     */
    'checkpoint/end': {
      steps?: string;
      files: number;
      commands?: boolean;
      uncovered?: string;
      repository?: boolean;
    } & OnBranch;
    /** On disk before any file is touched, so that a rewind which a crash cut short can be undone. */
    'rewind/start': { point: number; restored?: string } & OnBranch;
    'rewind/end': { conversation: boolean; restored?: string };
    /** `remaining` is the id of a `Restored` with the files that a later undo may still bring back. */
    'rewind/undo': { remaining?: string };
  }
}

/** The time between two snapshots. A message of the user's, a pause around a command and the turn's end each end one. */
export type Stretch = LogEvents['checkpoint/start'] & {
  seq: number;
  turn: number;
  point?: RewindPoint;
  writes: ToolWrite[];
  end?: LogEvents['checkpoint/end'];
};

interface PastRewind extends OnBranch {
  seq: number;
  point: number;
  /** The id of a `Restored`. */
  restored?: string;
  finished?: boolean;
  /** The points that it took out of the conversation. */
  hidden: RewindPoint[];
}

export interface Timeline {
  turn: number;
  points: RewindPoint[];
  stretches: Stretch[];
  /** The last stretch, until it has ended. */
  open?: Stretch;
  /** Those that have not been undone. */
  rewinds: PastRewind[];
  /** Each workspace in whose store the session has saved something. */
  places: Set<string>;
  /** Each time that a subagent was set to work. */
  delegations: LogEvent<'subagent/start'>[];
}

function addPoint({ points, turn }: Timeline, { seq, time, data }: LogEvent<'user/message'>): void {
  // Copied, since a slice would keep all of a long message in memory.
  const text = Buffer.from(textOf(data).slice(0, TEXT_LENGTH)).toString();
  points.push({ seq, time, turn, steer: points.at(-1)?.turn === turn, text, files: 0 });
}

function endStretch(timeline: Timeline, end: LogEvents['checkpoint/end']): void {
  const stretch = timeline.open;
  if (!stretch) return;
  timeline.open = undefined;
  Object.assign(stretch, { end, writes: [] });
  // When a command switches branch, the work so far goes along.
  const { branch } = stretch;
  if (end.branch !== undefined && end.branch !== branch)
    for (const earlier of timeline.stretches) if (earlier.branch === branch) earlier.branch = end.branch;
  if (stretch.point) stretch.point.files = (stretch.point.files ?? 0) + end.files;
}

function endRewind(timeline: Timeline, { conversation, restored }: LogEvents['rewind/end']): void {
  const rewind = timeline.rewinds.at(-1);
  if (!rewind) return;
  Object.assign(rewind, { restored, finished: true });
  if (!conversation) return;
  rewind.hidden = timeline.points.filter(({ seq }) => seq >= rewind.point);
  timeline.points = timeline.points.filter(({ seq }) => seq < rewind.point);
}

function undoRewind(timeline: Timeline, { remaining }: LogEvents['rewind/undo']): void {
  const rewind = timeline.rewinds.pop();
  if (!rewind) return;
  timeline.points = [...timeline.points, ...rewind.hidden].sort((a, b) => a.seq - b.seq);
  if (remaining) timeline.rewinds.push({ ...rewind, restored: remaining, hidden: [] });
}

export const timelineFold: Fold<Timeline> = {
  init: () => ({ turn: 0, points: [], stretches: [], rewinds: [], places: new Set(), delegations: [] }),
  apply(timeline, event) {
    const { turn, points, stretches, rewinds } = timeline;
    const { type, seq, data } = event;
    if (type === 'turn/start') timeline.turn = data.turn;
    else if (type === 'user/message') {
      if (data.source.kind === 'user' && typeof event.surfaceOp !== 'object') addPoint(timeline, event);
    } else if (type === 'checkpoint/start')
      stretches.push((timeline.open = { ...data, seq, turn, point: points.at(-1), writes: [] }));
    else if (type === 'checkpoint/place') timeline.places.add(data.workspace);
    else if (type === 'subagent/start') timeline.delegations.push(event);
    else if (type === 'checkpoint/write') timeline.open?.writes.push(data);
    else if (type === 'checkpoint/end') endStretch(timeline, data);
    else if (type === 'rewind/start') rewinds.push({ ...data, seq, hidden: [] });
    else if (type === 'rewind/end') endRewind(timeline, data);
    else if (type === 'rewind/undo') undoRewind(timeline, data);
    return timeline;
  },
};
