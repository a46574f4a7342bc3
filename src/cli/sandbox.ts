// `dsh sandbox -- command…`: one command through the agent's rules, sandbox and shell, with no model and no session.
import { rmSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { serviceOf } from '../boot/boot.ts';
import type { Agent } from '../contracts/agent.ts';
import type { Grant } from '../contracts/sandbox.ts';
import { powerShellQuote, shellQuote } from '../contracts/shell.ts';
import type { ValidToolCall } from '../contracts/tools.ts';
import type { Context } from '../kernel/index.ts';
import { parseRule } from '../shared/rule-syntax.ts';
import { savedOutputFolder } from '../shared/spill.ts';
import { stoppable } from '../util/abort.ts';
import { DshError, UsageError } from '../util/errors.ts';
import { printError } from '../util/output.ts';
import { stripControls } from '../util/text.ts';
import { printNotices } from './failure.ts';
import { exitCodeAfter, watchLifetime } from './lifetime.ts';
import { bootOptionsOf, refuse, type SharedOptions } from './options.ts';
import { withTree } from './tree.ts';

/** Plain words stay bare, so that rules see the command as a model would have written it. */
function scriptOf(ctx: Context, agent: Agent, words: readonly string[]): string {
  if (words.length === 1) return words.join('');
  if (serviceOf(ctx, 'shell').dialect(agent) === 'powershell')
    return `& ${words.map(powerShellQuote).join(' ')}`;
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellQuote(word))).join(' ');
}

/** What the `bash` tool would get for this command, if it asked for all that the `--allow` options name. */
async function grantsFor(
  ctx: Context,
  { agent, signal }: Pick<ValidToolCall, 'agent' | 'signal'>,
  command: string,
  allowed: readonly string[],
): Promise<readonly Grant[]> {
  const tool = serviceOf(ctx, 'tools')
    .list(agent)
    .find(({ name }) => name === 'bash');
  if (!tool) throw new UsageError('NO_TOOL', 'The bash tool is off. "dsh --dump-config" shows the rows.');

  const ask = async (grants: readonly string[]) => {
    const args = { command, grants };
    const call: ValidToolCall = {
      ...{ agent, signal, tool, args, callId: 'sandbox', name: tool.name, arguments: JSON.stringify(args) },
      card: { subject: command },
      escalation: await tool.escalation?.(args, agent),
    };
    const decision = await agent.ctx.waterfall('tools/pre-execute', call, () =>
      Promise.resolve({ kind: 'allow' }),
    );
    const refusal = decision.kind === 'deny' ? decision.reason : agent.ctx.bail('tools/guard', call);
    if (refusal !== undefined) throw new DshError('DENIED', refusal);
    return decision.kind === 'allow' ? (call.escalation?.grants ?? []) : undefined;
  };

  const covering: string[] = [];
  for (const text of allowed) {
    const rule = parseRule(text, ctx.host.workspace);
    if (rule.kind === 'tool' || rule.kind === 'partial-sandbox') continue;
    if (!('pattern' in rule) || (await ask([text]))) covering.push(text);
    else printError(`warning: ${text} does not cover this command, which runs without that grant.`);
  }
  const grants = await ask(covering);
  if (!grants) throw new DshError('DENIED', 'This command needs approval, and there is nobody to ask.');
  return grants;
}

/** A pipe gets the bytes as they are, and a terminal gets text that cannot drive it. */
function writerTo(stream: NodeJS.WriteStream): (bytes: Buffer) => void {
  const decoder = new StringDecoder();
  return (bytes) => void stream.write(stream.isTTY ? stripControls(decoder.write(bytes)) : bytes);
}

const drained = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write('', resolve));

async function runAs(ctx: Context, agent: Agent, words: string[], allowed: string[] = []): Promise<number> {
  const lifetime = watchLifetime();
  const { signal } = lifetime;
  const script = scriptOf(ctx, agent, words);
  const grants = await grantsFor(ctx, { agent, signal }, script, allowed);
  const writers = { stdout: writerTo(process.stdout), stderr: writerTo(process.stderr) };
  const running = await serviceOf(ctx, 'shell').start(
    { agent, grants, signal },
    { script, onOutput: (bytes, stream) => writers[stream](bytes) },
  );
  const stop = () => running.stop();
  // A reader that has gone, as `head` does, ends the command.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', stop);
  const exit = await stoppable(running.exited, signal, stop);
  await Promise.all([process.stdout, process.stderr].map(drained));
  return lifetime.exitCode() ?? exit.code ?? exitCodeAfter(exit.signal as NodeJS.Signals);
}

export async function sandbox(words: string[], options: SharedOptions): Promise<number> {
  const { argv } = process;
  // Without `--`, dsh would take the command's options for its own, such as the -c of `sh -c`.
  const afterDashes = argv.includes('--') ? argv.length - argv.indexOf('--') - 1 : 0;
  if (afterDashes !== words.length || !words[0]?.trim())
    refuse('Put the command after "--", as in: dsh sandbox -- npm test');
  const bootOptions = bootOptionsOf(options, 'headless');
  // An agent cannot start without a model. This one needs no key, and is never called.
  const plugins = [{ id: 'no-model', name: 'dsh:models/scripted', config: { script: [] } }];
  bootOptions.overrides = { ...bootOptions.overrides, model: 'scripted/none', plugins };
  return withTree(bootOptions, async ({ ctx, notices }) => {
    printNotices(notices.splice(0));
    const agent = await serviceOf(ctx, 'agents').create();
    try {
      return await runAs(ctx, agent, words, options.allow);
    } finally {
      await agent.dispose();
      rmSync(savedOutputFolder(ctx.host, agent.id), { recursive: true, force: true });
    }
  });
}
