// What the user granted in one session is not to be held against another that runs beside it.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Grant } from '../../../contracts/sandbox.ts';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { ifExists } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { tryParseJson } from '../../../util/json.ts';
import { isGone } from '../../../util/run-folder.ts';
import { isInSpan, readSpans, spanFolder, type WorkSpan } from '../../../util/work-spans.ts';
import { endAt } from './span.ts';

const HOUR_MS = 3_600_000;

const Shared = v.array(
  v.union([
    v.object({ kind: v.literal('unsandboxed') }),
    v.object({ kind: v.literal('write'), path: v.string() }),
  ]),
);

const isStale = ({ until, pid }: WorkSpan) =>
  until > Date.now() + 1 ? isGone(pid) : until < Date.now() - HOUR_MS;

/** Gives the function to call when the grants end, if there are any that open a path. */
export function shareGrants(workspaceData: string, grants: readonly Grant[], from: number) {
  const opening = grants.filter(({ kind }) => kind === 'write' || kind === 'unsandboxed');
  if (opening.length === 0) return undefined;
  for (const { file } of readSpans(workspaceData, 'granted').filter(isStale)) rmSync(file, { force: true });
  const file = join(spanFolder(workspaceData, 'granted'), `${from}-${process.pid}-${randomId(4)}`);
  writePrivateFile(file, JSON.stringify(opening));
  endAt(file, from + HOUR_MS);
  return (until: number) => endAt(file, until);
}

export function grantsAt(workspaceData: string, time: number): Grant[] {
  return readSpans(workspaceData, 'granted')
    .filter((span) => isInSpan(span, time) && !isStale(span))
    .flatMap(({ file }) => {
      const grants = tryParseJson(ifExists(() => readFileSync(file, 'utf8')) ?? '');
      return v.is(Shared, grants) ? grants : [];
    });
}
