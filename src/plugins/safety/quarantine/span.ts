// Records the spans in which this process's agents can write, and in which they hold grants.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import type { Grant } from '../../../contracts/sandbox.ts';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { ifExists, orNothing } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { isGone } from '../../../util/run-folder.ts';
import { isInSpan, readSpans, spanFolder, type WorkSpan } from '../../../util/work-spans.ts';

/** The kernel stamps files by a clock that lags by up to one tick. */
export const CLOCK_TICK_MS = 10;
/** After a crash, the span ends this long after it was last renewed. */
const LEASE_MS = 1500;
const RENEW_AFTER_MS = 200;

const endAt = (file: string, time: number): void =>
  ifExists(() => utimesSync(file, time / 1000, time / 1000));

/** What was saved with a span, unless that is damaged. */
export const stateOf = <State>(
  { file }: WorkSpan,
  schema: v.GenericSchema<unknown, State>,
): State | undefined => orNothing(() => v.parse(schema, JSON.parse(readFileSync(file, 'utf8'))));

const MOST_ENDED = 64;

/** Joins the spans with the shortest pauses between them. To drop one would let `--trust` cover what was written in it. */
function prune(workspaceData: string): void {
  const spans = readSpans(workspaceData, 'ended').sort((a, b) => a.from - b.from);
  const pauseBefore = (index: number) => (spans[index]?.from ?? 0) - (spans[index - 1]?.until ?? -Infinity);
  const longestFirst = [...spans.keys()].sort((a, b) => pauseBefore(b) - pauseBefore(a));
  const staying = new Set(longestFirst.slice(0, MOST_ENDED / 2));
  let last: WorkSpan | undefined;
  for (const [index, span] of spans.entries()) {
    if (!last || staying.has(index)) {
      last = span;
      continue;
    }
    last.until = Math.max(last.until, span.until);
    endAt(last.file, last.until);
    rmSync(span.file, { force: true });
  }
}

export function endSpan(workspaceData: string, file: string, until: number): void {
  const folder = spanFolder(workspaceData, 'ended');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  ifExists(() => writeFileSync(file, ''));
  endAt(file, until);
  ifExists(() => renameSync(file, join(folder, basename(file))));
  if (readdirSync(folder).length > MOST_ENDED) prune(workspaceData);
}

export class OpenSpan {
  readonly #workspaceData: string;
  readonly #file: string;
  #renewed = 0;

  constructor(workspaceData: string) {
    const folder = spanFolder(workspaceData, 'open');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#workspaceData = workspaceData;
    this.#file = join(folder, `${Date.now() - CLOCK_TICK_MS}-${process.pid}`);
  }

  /** What the next start needs, should this process crash. */
  save(state: unknown): void {
    ifExists(() => writeFileSync(this.#file, JSON.stringify(state)));
    this.#renewed = 0;
    this.renew();
  }

  renew(): void {
    if (Date.now() - this.#renewed < RENEW_AFTER_MS) return;
    this.#renewed = Date.now();
    endAt(this.#file, this.#renewed + LEASE_MS);
  }

  end(): void {
    endSpan(this.#workspaceData, this.#file, Date.now() + 1);
  }
}

const HOUR_MS = 3_600_000;

const Shared = v.array(
  v.union([
    v.object({ kind: v.literal('unsandboxed') }),
    v.object({ kind: v.literal('write'), path: v.string() }),
  ]),
);

const isStale = ({ until, pid }: WorkSpan) =>
  until > Date.now() + 1 ? isGone(pid) : until < Date.now() - HOUR_MS;

/**
 * What the user granted in one session is not to be held against another that runs beside it. Gives the function to
 * call when the grants end, if there are any that open a path.
 */
export function shareGrants(workspaceData: string, grants: readonly Grant[], from: number) {
  const opening = grants.filter(({ kind }) => kind === 'write' || kind === 'unsandboxed');
  if (opening.length === 0) return undefined;
  for (const { file } of readSpans(workspaceData, 'granted').filter(isStale)) rmSync(file, { force: true });
  const file = join(spanFolder(workspaceData, 'granted'), `${from}-${process.pid}-${randomId(4)}`);
  writePrivateFile(file, JSON.stringify(opening));
  endAt(file, from + HOUR_MS);
  return (until: number) => endAt(file, until);
}

export const grantsAt = (workspaceData: string, time: number): Grant[] =>
  readSpans(workspaceData, 'granted')
    .filter((span) => isInSpan(span, time) && !isStale(span))
    .flatMap((span) => stateOf(span, Shared) ?? []);
