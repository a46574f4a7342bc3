// `dsh/sdk`: dsh inside a Node program. It prints nothing, and leaves signals and exiting to its host.
import { resolve } from 'node:path';
import { boot, serviceOf, shutDown } from '../boot/boot.ts';
import type { Conversation, Counterpart, PromptOptions } from '../contracts/conversation.ts';
import type { Tool } from '../contracts/tools.ts';
import { audit, type Context, type Plugin } from '../kernel/index.ts';
import { UsageError } from '../util/errors.ts';
import { suggest } from '../util/suggest.ts';
import { followTurns, type Turn } from './turns.ts';

export type { ApprovalRequest, Decision, PromptOptions } from '../contracts/conversation.ts';
export type { Answer, Notice, Question } from '../contracts/interact.ts';
export type { Turn };
export type { RunResult } from '../contracts/run-result.ts';
export type { LogEvent } from '../contracts/session.ts';
export { defineTool } from '../contracts/tools.ts';
export { DshError, UsageError } from '../util/errors.ts';

export interface StartOptions extends Counterpart {
  /** The workspace. By default the current folder. */
  cwd?: string;
  /** A stored session's id or title. */
  resume?: string;
  /** What a config file could hold, such as `model`, `permission` and `allow`. It outranks the files. */
  settings?: Record<string, unknown>;
  /** Where keys and `DSH_HOME` come from, and commands get their variables. By default `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Loads the workspace's own config and plugins, as `--trust` does. */
  trust?: boolean;
  tools?: readonly Tool[];
  /** Each a plugin, or a plugin and its config. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Each has a config of its own type.
  plugins?: readonly (Plugin<any> | readonly [Plugin<any>, unknown])[];
}

export interface Dsh extends AsyncDisposable, Pick<Conversation, 'steer' | 'cancel'> {
  readonly sessionId: string;
  prompt(text: string, options?: PromptOptions): Turn;
  /** Stops the work and its processes, and saves the session. */
  close(): Promise<void>;
}

const OPTIONS = 'cwd resume settings env trust tools plugins onEvent onNotice onApproval onQuestion'.split(
  ' ',
);

async function mountOwn(ctx: Context, { tools = [], plugins = [] }: StartOptions): Promise<void> {
  const register = (own: Context) => tools.forEach((tool) => own.tools.register(tool));
  await ctx.plugin({ name: 'embedder-tools', inject: ['tools'], apply: register });
  const fibers = plugins.map((entry) => ctx.plugin(...([entry].flat() as [Plugin])));
  await ctx.kernel.settled();
  const [trouble] = audit(fibers);
  if (trouble)
    throw new UsageError('BOOT_AUDIT', `Plugin "${trouble.fiber.name}" ${trouble.problem}`, {
      cause: trouble.fiber.error,
    });
}

/** Starts a tree of plugins with one session in it. */
export async function start(options: StartOptions = {}): Promise<Dsh> {
  // A mistyped `permission` at this level must not quietly run under the default.
  for (const name of Object.keys(options))
    if (!OPTIONS.includes(name))
      throw new UsageError(
        'USAGE',
        `start() has no option "${name}"; settings go under "settings". ${suggest(name, OPTIONS)}`,
      );
  const { cwd = '.', env = process.env, settings: overrides, trust, resume } = options;
  const { ctx, notices } = await boot({
    profile: 'embedded',
    cwd: resolve(cwd),
    env,
    overrides,
    trust,
    furnish: (root) => mountOwn(root, options),
  });
  try {
    for (const notice of notices) ctx.get('interact')?.notify(notice);
    const conversation = await serviceOf(ctx, 'conversations').open(options, resume);
    const turnOf = followTurns(conversation.agent);
    let closing: Promise<void> | undefined;
    const close = () => (closing ??= conversation.close().finally(() => shutDown(ctx)));
    return {
      sessionId: conversation.agent.id,
      prompt: (text, promptOptions) => turnOf(() => conversation.prompt(text, promptOptions)),
      steer: (text) => conversation.steer(text),
      cancel: () => conversation.cancel(),
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await shutDown(ctx);
    throw error;
  }
}
