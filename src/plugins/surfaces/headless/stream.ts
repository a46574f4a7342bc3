// `--output-format stream-json`: the session's events on stdout, at the pace of whoever reads them.
import type { Agent } from '../../../contracts/agent.ts';
import type { LogEvent, Session } from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';
import { keepPace } from '../../../shared/pace.ts';
import { resumeCommand } from '../../../shared/resuming.ts';
import { codeOf, DshError, messageOf } from '../../../util/errors.ts';

/** Call it before the session starts, which logs events too. */
export function streamEvents(ctx: Context) {
  const { stdout } = process;
  const closing = new AbortController();
  const early: [Session, LogEvent][] = [];
  let followed: Agent | undefined;

  function print(session: Session, event: LogEvent): void {
    if (!followed) early.push([session, event]);
    else if (session === followed.session && !closing.signal.aborted)
      stdout.write(`${JSON.stringify(event)}\n`);
  }

  function follow(agent: Agent): void {
    followed = agent;
    stdout.on('error', (error) => {
      const cause = codeOf(error) === 'EPIPE' ? 'Its reader has gone' : messageOf(error);
      const message = `The output could not be written, so the run was stopped. ${cause}. "${resumeCommand(agent)}" continues the session.`;
      closing.abort(new DshError('OUTPUT_CLOSED', message));
    });
    for (const heard of early.splice(0)) print(...heard);
  }

  ctx.on('session/event', print);
  keepPace(ctx);
  // Work that nobody can see should stop.
  return { follow, closed: closing.signal };
}
