// A terminal as the model uses it. It is a job, which gives it its id, its place in /jobs and its end with the agent.
import { describeStatus, type Job } from '../../../contracts/jobs.ts';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { RESULT_LIMIT_BYTES, withinLimit } from '../../../shared/spill.ts';
import { DshError } from '../../../util/errors.ts';
import { firstLine, joinSections, tailOf } from '../../../util/text.ts';
import { gapFinder } from './confinement.ts';
import { launchRelay } from './launch.ts';
import type { Signal } from './relay/protocol.ts';
import { Terminal, type WaitLimits } from './terminal.ts';
import { Typed } from './typed.ts';

/** Leaves room for the status lines. */
const TEXT_LIMIT_BYTES = RESULT_LIMIT_BYTES - 1000;
const PEEK_LINES = 200;
const LABEL_LENGTH = 120;
const START_LIMITS = { idleMs: 3000, timeoutMs: 20_000 };

export interface Report {
  output: string;
  /** The last line for the model. */
  status: string;
}

export type Session = Awaited<ReturnType<typeof openSession>>;

/** `count` lines that end `offset` before the last, or as many of them as fit. */
function pageOf(all: string[], offset: number, count: number, status: string): Report {
  const end = Math.max(all.length - offset, 0);
  const wanted = all.slice(Math.max(end - count, 0), end).join('\n');
  const fitting = tailOf(Buffer.from(wanted), TEXT_LIMIT_BYTES);
  const output = fitting === wanted ? wanted : fitting.slice(fitting.indexOf('\n') + 1);
  const shown = end === 0 ? 0 : output.split('\n').length;
  const older = end > shown ? `; older ones at offset ${offset + shown}` : '';
  return { output: output || '(no lines)', status: `[${shown} of ${all.length} lines${older}; ${status}]` };
}

export async function openSession(
  ctx: Context,
  caller: Caller,
  cwd: string,
  label: string,
  limits: WaitLimits,
) {
  const { host, sandbox, permissions, jobs } = ctx;
  const { agent } = caller;
  const gapUnder = gapFinder(sandbox.policy(caller));
  const typed = new Typed();
  let terminal!: Terminal;
  let isSending = false;

  /** Secrets go from the finished lines, where no colour or wrap splits one, and before any cut. */
  const redacted = (lines: string[]) => ctx.get('credentials')?.redact(lines.join('\n')) ?? lines.join('\n');
  const lines = () => redacted(terminal.screen.lines()).split('\n');

  const about = { kind: 'pty', label, mode: permissions.preset(agent).sandbox };
  const job = await jobs.start(agent, about, async () => {
    terminal = new Terminal(await launchRelay(ctx, caller, cwd));
    return {
      done: terminal.done,
      read: () => withinLimit(host, agent.id, redacted(terminal.screen.take()), TEXT_LIMIT_BYTES),
      peek: () => lines().slice(-PEEK_LINES).join('\n'),
      stop: () => void terminal.close(),
    };
  });
  if ((await terminal.wait(START_LIMITS, caller.signal)) === 'session_exit')
    throw new DshError('TERMINAL_FAILED', `The terminal did not start. ${job.read()}`);

  const status = () => (job.status === 'killed' ? (job.detail ?? 'closed') : describeStatus(job));

  function requireLive(): void {
    if (job.status !== 'running')
      throw new DshError('TERMINAL_ENDED', `Terminal ${job.id} has ended (${status()}). Open a new one.`);
  }

  function requireReady(): void {
    requireLive();
    if (isSending)
      throw new DshError(
        'TERMINAL_BUSY',
        `A send to ${job.id} is still under way. Wait for its job, or end it.`,
      );
    const gap = gapUnder(sandbox.policy(caller));
    if (gap === undefined) return;
    throw new DshError(
      'TERMINAL_STALE',
      `Nothing was typed: ${gap} was made or replaced after ${job.id} opened, and its sandbox does not cover it. Open a new terminal, and close this one.`,
    );
  }

  async function settle(signal?: AbortSignal): Promise<Report> {
    const reason = await terminal.wait(limits, signal);
    const end = reason === 'session_exit' && `[${status()}]`;
    return { output: job.read(), status: joinSections(end, `[wait: ${reason}]`) };
  }

  function send(keys: string, signal: AbortSignal): Promise<Report> {
    requireReady();
    isSending = true;
    typed.add(keys);
    terminal.type(keys);
    return settle(signal).finally(() => (isSending = false));
  }

  const sendAsJob = (keys: string): Promise<Job> =>
    jobs.start(
      agent,
      { kind: 'pty-send', label: `${job.id}: ${firstLine(keys, LABEL_LENGTH)}` },
      async () => {
        const stopping = new AbortController();
        let unread: string[] | undefined;
        const done = send(keys, stopping.signal).then((report) => {
          unread = [joinSections(report.output, report.status)];
          return { failed: false };
        });
        const read = () => (unread ? (unread.pop() ?? '') : job.read());
        return Promise.resolve({ done, read, peek: () => job.peek(), stop: () => stopping.abort() });
      },
    );

  return {
    job,
    status,
    send,
    sendAsJob,
    /** What the rules are to judge. */
    commandOf: (keys: string) => ({ command: typed.commandWith(keys), cwd }),
    read: (offset: number, count: number) => pageOf(lines(), offset, count, status()),
    async signal(name: Signal): Promise<Report> {
      requireLive();
      terminal.signal(name);
      // The send that is under way will tell what came of it.
      return isSending ? { output: '', status: `[sent ${name}]` } : settle();
    },
    async close(): Promise<void> {
      job.kill('closed');
      await terminal.done;
    },
  };
}
