// Puts together the parts that only a write or a rewind needs.
import type { Agent } from '../../../contracts/agent.ts';
import type { Session } from '../../../contracts/session.ts';
import type { Awaitable, Context } from '../../../kernel/index.ts';
import { codeOf, DshError, messageOf } from '../../../util/errors.ts';
import { memoized } from '../../../util/memo.ts';
import { changedFiles, revisedFiles } from './changes.ts';
import type { Config } from './config.ts';
import { recorderFor } from './record/recorder.ts';
import { settle } from './record/settle.ts';
import { apply, diff, preview, undo, type Job } from './restore/rewinder.ts';
import { stepsInForce } from './restore/selection.ts';
import { openStore } from './store/store.ts';
import type { Timeline } from './timeline.ts';

export type Engine = ReturnType<typeof startEngine>;

const isInTurn = (session: Session) =>
  session.last('turn/start')?.data.turn !== session.last('turn/end')?.data.turn;

/** Says where saving failed, as on a full disk, and how far the work had come. */
function explain(error: unknown, { store, hasWritten }: Job): unknown {
  const isLog = codeOf(error) === 'LOG_WRITE';
  if (!isLog && !(error instanceof Error && 'errno' in error)) return error;
  const cause = isLog
    ? messageOf(error)
    : `Cannot save a checkpoint in ${store.folder} (${messageOf(error)}). Check the free space and the permissions there.`;
  const outcome = hasWritten ? 'Files may have changed already.' : 'Nothing was rewound.';
  return new DshError('REWIND_FAILED', `${cause} ${outcome}`, { cause: error });
}

function revisedIn({ store, timeline }: Job, turn?: number) {
  const stretches = timeline.stretches.filter((stretch) => stretch.turn === (turn ?? stretch.turn));
  return revisedFiles(store.objects, stepsInForce(store, timeline, stretches).steps);
}

export function startEngine(ctx: Context, config: Config, timelineOf: (session: Session) => Timeline) {
  const store = openStore(ctx, config);

  /** Makes a method of the service, which first takes the closing snapshot that a crash prevented. */
  const method =
    <Args extends unknown[], T>(
      work: (job: Job, ...args: Args) => Awaitable<T>,
      { worksInTurn = false } = {},
    ) =>
    async (session: Session, ...args: Args): Promise<T> => {
      const isBusy = isInTurn(session);
      if (isBusy && !worksInTurn)
        throw new DshError('AGENT_BUSY', 'The agent is at work. Wait for it, or interrupt it.');
      const timeline = timelineOf(session);
      const job: Job = { session, timeline, store, logs: ctx.sessionStore };
      const release = timeline.stretches.length > 0 ? store.hold() : undefined;
      try {
        if (release) store.admit(session, timeline);
        if (timeline.open && !isBusy) await settle(store, session, timeline.open);
        return await work(job, ...args);
      } catch (error) {
        throw explain(error, job);
      } finally {
        release?.();
      }
    };

  return {
    warm: store.warm,
    stop: () => store.close(),
    recorderOf: memoized((agent: Agent) => recorderFor(agent, timelineOf(agent.session), store)),
    preview: method(preview),
    diff: method(diff),
    apply: method(apply),
    undo: method(undo),
    changedFiles: method(({ timeline }, turn: number) => changedFiles(store.objects, timeline, turn)),
    revisedFiles: method(revisedIn, { worksInTurn: true }),
  };
}
