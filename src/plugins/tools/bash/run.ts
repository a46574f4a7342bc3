// One command from its start to its report, in the foreground or as a job.
import type { Card } from '../../../contracts/card.ts';
import type { Job, JobWork } from '../../../contracts/jobs.ts';
import type { CommandExit } from '../../../contracts/shell.ts';
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { CommandOutput } from '../../../shared/command-output.ts';
import { savedOutputFolder } from '../../../shared/spill.ts';
import { stoppable } from '../../../util/abort.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { joinSections } from '../../../util/text.ts';
import type { BashArguments } from './arguments.ts';
import { sandboxHint } from './hints.ts';
import { ownCopyHint, watchOwnCopies, type OwnCopy } from './own-copies.ts';

const TIMEOUT_LIMIT_MS = 600_000;
const PROGRESS_EVERY_MS = 100;

type Call = BashArguments & { run: ToolRun; cwd: string; backgroundAfterMs: number; savedMebibytes: number };

interface Report extends Pick<Card, 'detail' | 'failed' | 'body'> {
  text: string;
  /** Absent while it still runs. */
  ended?: { output: string; exitCode?: number };
}

interface Execution extends JobWork {
  exited: Promise<CommandExit>;
  output: CommandOutput;
  /** The user's paths that it changed only in the session's copy. Empty until it has exited. */
  ownCopies: OwnCopy[];
}

const describeExit = ({ code, signal }: CommandExit): string =>
  signal === undefined ? `exit code: ${code}` : `killed by signal: ${signal}`;

function reportExit(output: string, exit: CommandExit, timedOutAfterMs?: number): Report {
  const timedOut = timedOutAfterMs !== undefined;
  const text = joinSections(
    output || '(no output)',
    timedOut && `[timed out after ${timedOutAfterMs}ms]`,
    exit.code !== 0 && `[${describeExit(exit)}]`,
  );
  const ended = { output, exitCode: timedOut ? undefined : exit.code };
  if (exit.code === 0 && !timedOut) return { text, ended };
  return { text, ended, failed: true, detail: timedOut ? 'timed out' : (exit.signal ?? `exit ${exit.code}`) };
}

function hintAt(evidence: string, { host, sandbox, permissions }: Context, { run, command, cwd }: Call) {
  const policy = sandbox.policy(run);
  const mode = permissions.preset(run.agent).sandbox;
  const place = { cwd, workspace: host.workspace, env: host.inheritedEnv };
  return policy && sandboxHint(evidence, { ...place, command, mode, policy, grants: run.grants });
}

async function start(ctx: Context, call: Call): Promise<Execution> {
  const { run, command, cwd, workdir, savedMebibytes } = call;
  const fs = ctx.get('fs');
  if (workdir && fs && (await fs.stat(run, await fs.resolve(run, workdir)))?.kind !== 'folder')
    throw new DshError('FS_NOT_FOUND', `The workdir ${workdir} is not a folder, so the command did not run.`);
  const folder = savedOutputFolder(ctx.host, run.agent.id);
  const output = new CommandOutput(folder, savedMebibytes, ctx.get('credentials'));
  const changedCopies = await watchOwnCopies(ctx.sandbox, run, command, workdir ? cwd : undefined);
  const ownCopies: OwnCopy[] = [];
  const running = await ctx.shell.start(run, { script: command, cwd, onOutput: output.add.bind(output) });
  let failed = false;
  const exited = running.exited.then((exit) => {
    output.end();
    failed = exit.code !== 0;
    ownCopies.push(...changedCopies());
    return exit;
  });
  return {
    output,
    exited,
    ownCopies,
    get done() {
      return exited.then((exit) => ({ failed, detail: describeExit(exit) }));
    },
    read() {
      const { text, stderr } = output.take();
      // A pipeline can hide a failure, but the stdout of a success may be a file that only mentions one.
      const evidence = failed ? text : stderr;
      return joinSections(
        text,
        evidence && hintAt(evidence, ctx, call),
        ownCopies.length > 0 && ownCopyHint(ownCopies, ctx.host.workspace),
      );
    },
    peek: () => output.body().text,
    stop: () => running.stop(),
  };
}

async function startJob(ctx: Context, { run: { agent }, command }: Call, begin: () => Promise<JobWork>) {
  const jobs = ctx.get('jobs');
  if (!jobs)
    throw new DshError('NO_JOBS', 'Background jobs are turned off. Run the command in the foreground.');
  return jobs.start(
    agent,
    { kind: 'bash', label: command, mode: ctx.permissions.preset(agent).sandbox },
    begin,
  );
}

/** Gives the job if the user sends the command to the background, and nothing if the time is up. An abort stops it. */
function waitFor(
  { agent, signal }: ToolRun,
  execution: Execution,
  limitMs: number,
  toJob: () => Promise<Job>,
) {
  let timer: NodeJS.Timeout;
  let stopListening: () => unknown;
  const ending = new Promise<CommandExit | Job | undefined>((resolve, reject) => {
    execution.exited.then(resolve, reject);
    timer = setTimeout(resolve, limitMs, undefined);
    stopListening = agent.ctx.on('jobs/detach', async (asking) => {
      if (asking !== agent || signal.aborted) return undefined;
      const job = await toJob();
      resolve(job);
      return job;
    });
  });
  return stoppable(ending, signal, () => execution.stop()).finally(() => {
    clearTimeout(timer);
    stopListening();
  });
}

async function finish(ctx: Context, call: Call, execution: Execution): Promise<Report> {
  const { run, timeoutMs, backgroundAfterMs } = call;
  const toJob = () => startJob(ctx, call, () => Promise.resolve(execution));
  const reportJob = ({ id }: Job, when: string): Report => ({
    text: joinSections(execution.read(), `[still running ${when}, now as background job ${id}]`),
    detail: `now job ${id}`,
  });
  const limitMs = timeoutMs === undefined ? backgroundAfterMs : Math.min(timeoutMs, TIMEOUT_LIMIT_MS);
  const outcome = await waitFor(run, execution, limitMs, toJob);
  if (outcome && 'id' in outcome) return reportJob(outcome, 'when the user stopped waiting');
  if (outcome) {
    const report = reportExit(execution.read(), outcome);
    return run.signal.aborted ? { ...report, text: `${report.text}\n[interrupted]` } : report;
  }
  try {
    if (timeoutMs === undefined && !run.signal.aborted) return reportJob(await toJob(), `after ${limitMs}ms`);
  } catch (error) {
    if (codeOf(error) !== 'TOO_MANY_JOBS' && codeOf(error) !== 'NO_JOBS') throw error;
  }
  execution.stop();
  const exit = await execution.exited;
  return reportExit(execution.read(), exit, limitMs);
}

export async function runCommand(ctx: Context, call: Call): Promise<Report> {
  if (call.run_in_background) {
    const { id } = await startJob(ctx, call, () => start(ctx, call));
    return { text: `started background job ${id}`, detail: `job ${id}` };
  }
  const execution = await start(ctx, call);
  let shown = execution.output.body();
  const progress = setInterval(() => {
    const body = execution.output.body();
    if (body.text !== shown.text || body.lines !== shown.lines) call.run.progress((shown = body));
  }, PROGRESS_EVERY_MS);
  const report = await finish(ctx, call, execution).finally(() => clearInterval(progress));
  const inCopy = execution.ownCopies.length > 0 && {
    detail: [report.detail ?? [], 'only in this session'].flat().join(' · '),
  };
  return { ...report, ...inCopy, body: execution.output.body() };
}
