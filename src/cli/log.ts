// `dsh log verify` and `dsh log request`
import { serviceOf } from '../boot/boot.ts';
import { rootIdOf } from '../contracts/session.ts';
import type { Context } from '../kernel/index.ts';
import { codeOf, DshError, messageOf } from '../util/errors.ts';
import { printBytes, printOutput } from '../util/output.ts';
import { plural } from '../util/text.ts';
import { rebuildRequests, type RebuiltRequest } from './log-replay.ts';
import { refuse, type SharedOptions } from './options.ts';
import { findSession, inTree } from './tree.ts';

const requestsOf = (ctx: Context, id: string) =>
  rebuildRequests(serviceOf(ctx, 'sessionStore').inspect(id), serviceOf(ctx, 'llm'), ctx.get('images'));

function rejectMismatch({ number, seq, adapter, mismatch }: RebuiltRequest): void {
  if (!mismatch || mismatch === 'pictures') return;
  const cause =
    mismatch === 'request'
      ? 'The log before it was changed.'
      : `The adapter ${adapter} now writes other bytes, or a stored picture has changed.`;
  throw new DshError(
    'LOG_MISMATCH',
    `Request ${number} (event ${seq}) does not match its recorded hash. ${cause}`,
  );
}

const whyNoBytes = ({ adapter, mismatch }: RebuiltRequest): string =>
  mismatch ? 'a stored picture is gone, or was at the time' : `the adapter ${adapter} is not mounted`;

function verdictOn(requests: Iterable<RebuiltRequest>): string {
  let count = 0;
  const reasons = new Set<string>();
  for (const request of requests) {
    rejectMismatch(request);
    count++;
    if (!request.body) reasons.add(whyNoBytes(request));
  }
  const extent =
    reasons.size === 0
      ? ', byte for byte.'
      : `. The bytes of some are unchecked: ${[...reasons].join('; ')}.`;
  return `${plural(count, 'request')} rebuilt and verified${extent}`;
}

export const verify = inTree(async (ctx, [name]) => {
  const id = findSession(ctx, name);
  await printOutput(`Session ${id}: ${verdictOn(requestsOf(ctx, id))}`);
  for (const child of rootIdOf(id) === id ? serviceOf(ctx, 'sessionStore').descendants(id) : []) {
    try {
      await printOutput(`Subagent ${child}: ${verdictOn(requestsOf(ctx, child))}`);
    } catch (error) {
      throw new DshError(codeOf(error) ?? 'LOG_DAMAGED', `Subagent ${child}: ${messageOf(error)}`);
    }
  }
});

export const printRequest = inTree(async (ctx, [name], { step }: SharedOptions & { step?: number }) => {
  const id = findSession(ctx, name);
  let count = 0;
  for (const request of requestsOf(ctx, id)) {
    if (++count !== step) continue;
    rejectMismatch(request);
    if (request.body) return printBytes(Buffer.concat(request.body));
    throw new DshError('NO_BYTES', `Request ${step} cannot be rebuilt: ${whyNoBytes(request)}.`);
  }
  refuse(`Session ${id} has only ${plural(count, 'request')}.`);
});
