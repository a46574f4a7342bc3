// Runs one program for one task, whatever protocol it speaks.
import { rootOf } from '../../../contracts/agent.ts';
import { addUsage, type Usage } from '../../../contracts/message.ts';
import { UNCOUNTED } from '../../../contracts/meter.ts';
import type { OutsideRun, SubagentRequest, SubagentResult } from '../../../contracts/subagents.ts';
import type { Context } from '../../../kernel/index.ts';
import { abortable } from '../../../util/abort.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { messageOf } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { PipedProgram, quoteLine } from '../../../util/piped-program.ts';
import { trustedPath } from '../../../util/programs.ts';
import { refusalOf } from './consent.ts';
import type { Exchange } from './exchange.ts';
import { IS_NESTED } from './index.ts';
import type { Program } from './programs.ts';

export async function runProgram(
  ctx: Context,
  program: Program,
  file: string,
  { parent, prompt, label }: SubagentRequest,
  run: OutsideRun,
): Promise<SubagentResult> {
  const { host, permissions } = ctx;
  const mode = permissions.preset(parent).sandbox;
  const over = new AbortController();
  const signal = AbortSignal.any([run.signal, over.signal]);
  const fail = (error: unknown) => over.abort(error);
  let hear: (message: object) => unknown;
  let usage: Usage | undefined;
  let hasSpoken = false as boolean;

  const piped = new PipedProgram({
    onLine(line) {
      const message = tryParseJson(line);
      hasSpoken ||= isRecord(message);
      if (!isRecord(message)) piped.complaint = quoteLine(line);
      else new Promise((resolve) => resolve(hear(message))).catch(fail);
    },
    // What it wrote last may be the answer, which takes a moment to get through.
    onEnd: () => void setImmediate(() => fail(piped.ending)),
  });
  const exchange: Exchange = {
    prompt,
    cwd: host.workspace,
    client: { name: 'dsh', version: host.version },
    isUnconfined: mode === 'danger-full-access',
    output: '',
    start(args, onMessage) {
      signal.throwIfAborted();
      hear = onMessage;
      const own = Object.keys(host.inheritedEnv).filter(program.keeps);
      const id = randomId();
      const env = { ...scrubEnvironment(host, own), PATH: trustedPath(host), [IS_NESTED]: id };
      return piped.start(
        file,
        [...program.args, ...args],
        { cwd: host.workspace, env },
        `${IS_NESTED}=${id}`,
      );
    },
    send: (message) => piped.write(`${JSON.stringify(message)}\n`),
    progress(activity) {
      if (!signal.aborted) run.progress(quoteLine(activity));
    },
    spend(spending) {
      usage = addUsage(usage, spending.usage);
      parent.ctx.emit('usage/elsewhere', spending);
    },
    ask: (wish) => refusalOf({ agent: parent, signal, title: program.title, label }, wish),
  };

  // It was told its mode once, and cannot follow a change to a narrower one.
  const stopWatching = rootOf(parent).ctx.on('session/event', (_, { type }) => {
    if (
      type === 'permission/preset' &&
      ![mode, 'danger-full-access'].includes(permissions.preset(parent).sandbox)
    )
      fail('the user narrowed the permissions');
  });
  const working = program.load().then(({ work }) => work(exchange));
  const ending = await abortable(working, signal).then(
    () => ({ stopReason: 'completed' }) as const,
    (error: unknown) =>
      ({ stopReason: 'error', diagnostic: `${program.title} stopped: ${messageOf(error)}` }) as const,
  );
  over.abort();
  // Its silence does not make it free.
  if (hasSpoken && !usage) exchange.spend({ steps: 0, usage: UNCOUNTED });
  try {
    if (ending.stopReason === 'completed') run.answered(exchange.output, usage);
  } finally {
    await Promise.all([piped.close(), stopWatching()]);
  }
  return { ...ending, output: exchange.output, usage };
}
