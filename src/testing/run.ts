import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { boot, serviceOf } from '../boot/boot.ts';
import type { Agent } from '../contracts/agent.ts';
import type { Card } from '../contracts/card.ts';
import type { ModelCall } from '../contracts/llm.ts';
import { textOf } from '../contracts/message.ts';
import type { LogEvents } from '../contracts/session.ts';
import type { Context, Plugin } from '../kernel/index.ts';
import { scriptedPerson, type ScriptedAnswer, type Shown } from './person.ts';
import { throwawayPlace, writeFiles, type Place } from './place.ts';
import type { Reply } from './replies.ts';

export interface TestOptions {
  /** The model's replies, one for each request. */
  model?: Reply[];
  /** Each is a plugin, or a plugin with its config. */
  plugins?: (Plugin | [Plugin, unknown])[];
  /** As in a config file, but a row's file is named by its absolute path. */
  settings?: Record<string, unknown>;
  rows?: Record<string, unknown>[];
  /** The person's answers, in order. Without them there is nobody to ask. */
  answers?: ScriptedAnswer[];
  /** Written into the workspace first. */
  files?: Record<string, string | Uint8Array>;
  env?: Record<string, string | undefined>;
  /** Folders of your own, which stay. By default there are new ones, which `close` removes. */
  place?: Place;
  /** The id of a session in `place`. */
  resume?: string;
  /** `base` by default, which has no front end. */
  profile?: string;
}

export interface TestRun extends Shown {
  ctx: Context;
  agent: Agent;
  workspace: string;
  /** What the model was asked. */
  requests: ModelCall[];
  /** What listeners and disposers threw. */
  errors: unknown[];
  /** Runs a turn to its end. */
  prompt(text?: string): Promise<void>;
  /** The data of each logged event of one type. */
  events<Type extends keyof LogEvents>(type: Type): LogEvents[Type][];
  /** `code` is set for a call that failed. */
  results(): { text: string; code?: string; card?: Card }[];
  /** A file of the workspace. */
  read(path: string, encoding?: BufferEncoding): string;
  close(): Promise<void>;
}

type Seen = Shown & Pick<TestRun, 'requests' | 'errors'>;

async function bootScripted(options: TestOptions, { workspace, env }: Place, seen: Seen): Promise<Context> {
  const { model = [], settings, rows = [], answers, profile = 'base' } = options;
  const script = (request: ModelCall) => {
    const reply = model[seen.requests.push(request) - 1] ?? { text: 'The script has ended.' };
    return typeof reply === 'function' ? reply(request, workspace) : reply;
  };
  const scripted = { id: 'scripted', name: 'dsh:models/scripted', config: { script } };
  const { ctx, notices } = await boot({
    profile,
    cwd: workspace,
    env: { ...env, ...options.env },
    overrides: { model: 'scripted/test', ...settings, plugins: [scripted, ...rows] },
    prepare(root) {
      root.provide('interact', scriptedPerson(answers, seen));
      root.on('kernel/error', (error) => seen.errors.push(error));
    },
  });
  seen.notices.push(...notices);
  return ctx;
}

function drive(agent: Agent, workspace: string): Pick<TestRun, 'prompt' | 'events' | 'results' | 'read'> {
  const events = <Type extends keyof LogEvents>(type: Type) =>
    [...agent.session.events()]
      .filter((each) => each.type === type)
      .map(({ data }) => data as LogEvents[Type]);
  return {
    events,
    async prompt(text = 'Go.') {
      agent.followup(text);
      await agent.idle();
    },
    results: () =>
      events('tool/result').map(({ message, error, meta }) => ({
        text: textOf(message),
        code: error?.code,
        card: meta,
      })),
    read: (path, encoding = 'utf8') => readFileSync(join(workspace, path), encoding),
  };
}

export async function startTest(options: TestOptions = {}): Promise<TestRun> {
  const { plugins = [], resume, place: given } = options;
  const place: Place & { remove?(): Promise<void> } = given
    ? { workspace: given.workspace, env: given.env }
    : throwawayPlace();
  const { workspace } = place;
  const seen: Seen = { requests: [], questions: [], notices: [], status: new Map(), errors: [] };
  let ctx: Context | undefined;
  async function close() {
    await ctx?.fiber.dispose();
    await place.remove?.();
  }
  try {
    writeFiles(workspace, options.files);
    ctx = await bootScripted(options, place, seen);
    for (const entry of plugins) await (Array.isArray(entry) ? ctx.plugin(...entry) : ctx.plugin(entry));
    const agents = serviceOf(ctx, 'agents');
    const agent = await (resume ? agents.resume(resume) : agents.create());
    return { ...seen, ...drive(agent, workspace), ctx, agent, workspace, close };
  } catch (error) {
    await close();
    throw error;
  }
}
