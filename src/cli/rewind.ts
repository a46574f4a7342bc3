// `dsh rewind`. It opens the session without an agent, so it needs no model and no key.
import { resolve } from 'node:path';
import { serviceOf } from '../boot/boot.ts';
import type { Rewind, RewindPoint, RewindReport, RewindRequest } from '../contracts/rewind.ts';
import type { Session } from '../contracts/session.ts';
import type { Context } from '../kernel/index.ts';
import { codeOf, DshError, messageOf, UsageError } from '../util/errors.ts';
import { printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { expandPath } from '../util/real-path.ts';
import { plural } from '../util/text.ts';
import { escapeInvisible, oneLine } from '../view/inert.ts';
import { inColumns } from './columns.ts';
import { bootOptionsOf, refuse, type SharedOptions } from './options.ts';
import { findSession, withTreeOf } from './tree.ts';

interface RewindOptions extends SharedOptions {
  turns?: number;
  files?: boolean;
  conversation?: boolean;
  skip?: string[];
  include?: string[];
  dryRun?: boolean;
  undo?: boolean;
}

const PATH_COLUMN = 40;

function checkUsage({ turns, files, conversation, skip, include, dryRun, undo }: RewindOptions): void {
  if (files && conversation) refuse('Give --files or --conversation, or neither to rewind both.');
  if (conversation && (skip || include))
    refuse('--skip and --include name files, which --conversation leaves alone.');
  if (undo && [turns, files, conversation, skip, include, dryRun].some(Boolean))
    refuse('--undo reverses the whole of the last rewind, and takes no other option.');
}

function pointFor(service: Rewind, session: Session, turns: number): RewindPoint {
  const starts = service.points(session).filter(({ steer }) => !steer);
  const point = starts[starts.length - turns];
  if (point) return point;
  const has = starts.length === 0 ? 'no turn to rewind' : `only ${plural(starts.length, 'turn')}`;
  throw new UsageError('NO_REWIND_POINT', `Session ${session.id} has ${has}.`);
}

async function print(heading: string, { files, caveats }: RewindReport, advice: string[] = []) {
  const rows = files.map(({ path, detail }) => [path, detail].map((text) => escapeInvisible(text)));
  const lines = inColumns(rows, '  ', PATH_COLUMN).map((line) => `  ${line}`);
  await printOutput([heading, ...lines, ...caveats, ...advice].join('\n'));
  return files.some(({ left }) => left === 'failed') ? 1 : 0;
}

async function goBack(service: Rewind, session: Session, workspace: string, options: RewindOptions) {
  const point = pointFor(service, session, options.turns ?? 1);
  const scope = options.files ? 'files' : options.conversation ? 'conversation' : 'both';
  const [skip, include] = [options.skip, options.include].map((paths) =>
    paths?.map((path) => displayPath(resolve(workspace, path), workspace)),
  );
  const request: RewindRequest = { point: point.seq, scope, skip, include };
  const report = await (options.dryRun ? service.preview(session, request) : service.apply(session, request));

  const changed = report.files.filter(({ action }) => action !== 'leave').length;
  const parts = [scope !== 'files' && 'the conversation', changed > 0 && plural(changed, 'file')].filter(
    Boolean,
  );
  const where = `to before "${oneLine(point.text, 60)}"`;
  const heading =
    parts.length === 0
      ? `There is no file to rewind ${where}.`
      : `${options.dryRun ? 'Would rewind' : 'Rewound'} ${parts.join(' and ')} ${where}.`;
  const isDone = !options.dryRun && parts.length > 0;
  const advice = isDone ? [`"dsh rewind ${session.id} --undo" reverses this.`] : [];
  if (
    report.files.some(
      ({ path, inDoubt }) =>
        inDoubt && !include?.includes(displayPath(expandPath(path, workspace), workspace)),
    )
  )
    advice.push(
      `To undo a change in doubt as well, ${isDone ? 'do that and ' : ''}rewind with --include PATH.`,
    );
  return print(heading, report, advice);
}

function open(ctx: Context, id: string): Session {
  try {
    return serviceOf(ctx, 'sessions').open(id);
  } catch (error) {
    if (codeOf(error) !== 'ENOSPC' && codeOf(error) !== 'EDQUOT') throw error;
    const cause = `There is no space left in ${ctx.host.home} (${messageOf(error)}).`;
    throw new DshError('REWIND_FAILED', `${cause} Nothing was rewound. Free some, and try again.`);
  }
}

async function undo(service: Rewind, session: Session): Promise<number> {
  const report = await service.undo(session);
  await print(report.isPartial ? 'Partly undid the rewind.' : 'Undid the rewind.', report);
  return report.isPartial ? 1 : 0;
}

export function rewind([name]: string[], options: RewindOptions): Promise<number> {
  checkUsage(options);
  return withTreeOf(name, bootOptionsOf(options, 'base'), ({ ctx }, id = findSession(ctx)) => {
    const [service, session] = [serviceOf(ctx, 'rewind'), open(ctx, id)];
    return options.undo ? undo(service, session) : goBack(service, session, ctx.host.workspace, options);
  });
}
