// `dsh -p`: one turn or one slash command, the answer on stdout, and everything else on stderr.
import { isatty } from 'node:tty';
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import type { Card } from '../../../contracts/card.ts';
import { unattended, type Interact, type Notice } from '../../../contracts/interact.ts';
import { isBody } from '../../../contracts/pager.ts';
import { demandOutput } from '../../../contracts/structured-output.ts';
import type { Launch } from '../../../contracts/surface.ts';
import { definePlugin, type Context } from '../../../kernel/index.ts';
import { isStored, resumeCommand } from '../../../shared/resuming.ts';
import { emptyResult, endedBy, INTERRUPTED, watchRun } from '../../../shared/watch-run.ts';
import { DshError } from '../../../util/errors.ts';
import { printError, printOutput } from '../../../util/output.ts';
import { joinSections, plural } from '../../../util/text.ts';

interface Setup {
  /** Prints the whole run in place of the answer. */
  transcript: boolean;
  /** What commands have opened in the pager. */
  paged: Card[];
  /** The one that is being run. */
  command?: string;
}

const notify = ({ level, text }: Notice) => printError(level === 'info' ? text : `${level}: ${text}`);

/** These matter even where no progress is shown. */
function printWarnings(ctx: Context): void {
  ctx.on('session/event', (_, { type, data }) => {
    if (type === 'user/message' && data.source.kind === 'context' && data.source.isWarning)
      notify({ level: 'warning', text: data.source.notice ?? '' });
    if (type !== 'llm/retry') return;
    const wait = (data.delayMs / 1000).toFixed(1);
    const text = `${data.failure.message} Attempt ${data.retry + 1} of ${data.maxRetries + 1} in ${wait}s.`;
    notify({ level: 'warning', text });
  });
}

function submit(agent: Agent, prompt: string): void {
  const waiting = agent.inbox['next-turn'].length;
  if (waiting > 0)
    printError(`Left waiting: ${plural(waiting, 'queued message')}. "${resumeCommand(agent)}" shows them.`);
  agent.followup(prompt, { alone: true });
}

async function run(ctx: Context, launch: Launch, setup: Setup): Promise<number> {
  const { transcript, paged } = setup;
  const { prompt, command, sessionId, notices, output } = launch;
  const { format = 'text', schema } = output ?? {};
  setup.command = command;
  notices.forEach(notify);
  const stream = format === 'stream-json' ? (await import('./stream.ts')).streamEvents(ctx) : undefined;
  const signal = stream ? AbortSignal.any([launch.signal, stream.closed]) : launch.signal;
  const agent = await (sessionId ? ctx.agents.resume(sessionId) : ctx.agents.create());
  stream?.follow(agent);
  const watch = watchRun(agent, ctx);
  const showsProgress = transcript || (!stream && isatty(2));
  const progress = showsProgress && (await import('./progress.ts')).showProgress(ctx, agent, transcript);
  printWarnings(ctx);
  signal.throwIfAborted();
  // A turn that completed is not the whole run, while work that it waits for goes on.
  const interruption = { cutWork: false };
  signal.addEventListener('abort', () => {
    interruption.cutWork = agent.isHeld;
    agent.cancel('user', { keepInbox: true });
  });
  // What a resume sets going comes first, so that the answer is the one to the prompt.
  await agent.settled();
  const demand = await demandOutput(agent, schema);
  signal.throwIfAborted();

  ctx.get('mentions')?.ignore(launch.foreignMentions ?? []);
  const outcome = command && (await (await import('./command.ts')).runCommand(agent, command, paged, signal));
  if (!outcome) submit(agent, command ?? prompt ?? '');
  output?.report(emptyResult(agent.id));
  await agent.settled();

  const result = { ...(await watch.result()), output: demand?.value() };
  if (outcome) {
    result.text = joinSections(outcome.shown, result.text);
    if (outcome.error && !result.error) Object.assign(result, endedBy(outcome.error));
  }
  if (interruption.cutWork || (signal.aborted && result.status === 'failed'))
    Object.assign(result, INTERRUPTED);
  if (demand && !result.error && result.output === undefined) {
    const message = 'The command ran no turn, so there is no answer for --output-schema.';
    Object.assign(result, endedBy({ code: 'NO_STRUCTURED_OUTPUT', message }));
  }
  if (!isStored(agent.session)) result.sessionId = null;
  output?.report(result);

  const answer = demand ? JSON.stringify(result.output) : result.text;
  const hasAnswer = !result.error || result.error.code === 'MAX_TOKENS';
  if (format === 'text' && hasAnswer && answer && !transcript) await printOutput(answer);
  if (!result.error) {
    if (progress) progress.conclude();
    return 0;
  }
  if (result.status === 'cancelled') stream?.closed.throwIfAborted();
  if (result.status !== 'budget')
    throw watch.thrown() ?? new DshError(result.error.code, result.error.message);
  printError(result.error.message);
  return 3;
}

export default definePlugin({
  name: 'headless',
  Config: v.strictObject({ transcript: v.optional(v.boolean(), false) }),
  apply(ctx, { transcript }) {
    const setup: Setup = { transcript, paged: [] };
    const interact = unattended((notice) => {
      // A resumed session may advise the very command that it was resumed for.
      const isNeedless =
        notice.level === 'info' && setup.command && notice.text.includes(`${setup.command} `);
      if (!isNeedless) notify(notice);
    });
    const pager: Interact['pager'] = (subject, body) => {
      if (isBody(body)) setup.paged.push({ subject, body });
      return Promise.resolve();
    };
    // `interact` comes first and needs nothing, so that plugins find it while they load.
    ctx.provide('interact', { ...interact, pager });
    ctx.plugin({
      name: 'headless-run',
      inject: ['agents', 'sessions'],
      apply: (own) => own.provide('surface', { run: (launch) => run(own, launch, setup) }),
    });
  },
});
