// The model's tools for terminals that outlive a call. All but their descriptions loads on first use.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import type { Card } from '../../../contracts/card.ts';
import type { ToolGroup } from '../../../contracts/tools.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { count } from '../../../util/numbers.ts';
import { expandPath } from '../../../util/real-path.ts';
import { joinSections } from '../../../util/text.ts';
import { SIGNALS } from './relay/protocol.ts';
import type { Report } from './session.ts';
import type { Terminals } from './terminals.ts';

const TEXT_LIMIT_LENGTH = 128 * 1024;
const CARD_LENGTH = 4000;
/** A folded card shows only the last line, which should be the answer. */
const BARE_PROMPT = /\n[$>]{1,3}$/;

const group: ToolGroup = {
  name: 'terminal',
  summary: 'REPLs, debuggers and other interactive programs',
  guidance:
    'Prefer bash for what needs no input. A terminal is as confined as bash, and takes no grants. A send ends with stdin_read when the program wants input; after inferred_idle or timeout it may still be running. Close what you no longer need.',
};

const sessionId = v.string();

const keysOf = ({ text, submit }: { text: string; submit: boolean }) =>
  text.replace(/\r?\n/g, '\r') + (submit ? '\r' : '');

const reporting = {
  group,
  boundedOutput: true,
  render: ({ output, status }: Report) => joinSections(output, status),
  presentResult({ output }: Report): Partial<Card> {
    const text = output.replace(BARE_PROMPT, '');
    const lines = text.split('\n').length;
    return text ? { body: { kind: 'output', text: text.slice(-CARD_LENGTH).toWellFormed(), lines } } : {};
  },
};

export default definePlugin({
  name: 'terminal',
  inject: ['host', 'tools', 'sandbox', 'permissions', 'jobs'],
  Config: v.strictObject({ maxOpen: count(5), idleMs: count(3000), timeoutMs: count(30_000) }),
  apply(ctx, limits) {
    if (process.platform === 'win32') return;
    const { host, tools } = ctx;
    let loading: Promise<Terminals> | undefined;
    const load = () => (loading ??= import('./terminals.ts').then((body) => body.terminalsOf(ctx, limits)));
    const find = async (agent: Agent, id: string) => (await load()).get(agent, id);

    tools.register({
      name: 'terminal_open',
      description:
        'Starts bash on a 160×40 pseudo-terminal, in the workspace or in cwd, and gives its sessionId.',
      parameters: v.object({
        type: v.optional(v.picklist(['shell']), 'shell'),
        name: v.optional(v.pipe(v.string(), v.maxLength(120))),
        cwd: v.optional(v.string()),
      }),
      group,
      readOnly: true,
      execute: async ({ type, name, cwd = '.' }, run) =>
        (await load()).open(run, expandPath(cwd, host.workspace), name ?? type),
      render: ({ id, output }) => joinSections(`opened terminal ${id}`, output),
      presentCall: ({ type, name }) => ({ verb: 'Opened terminal', subject: name ?? type }),
      presentResult: ({ id }) => ({ detail: id }),
    });

    tools.register({
      ...reporting,
      name: 'terminal_send',
      description:
        'Types text, then Enter unless submit is false, waits, and gives the new lines or the whole of a full-screen program. Control characters are keys: \\u0003 is Ctrl-C, \\u0004 Ctrl-D, \\u001b Esc. Empty text without submit only waits.',
      parameters: v.object({
        sessionId,
        text: v.pipe(v.string(), v.maxLength(TEXT_LIMIT_LENGTH)),
        submit: v.optional(v.boolean(), true),
        run_in_background: v.optional(v.boolean(), false),
      }),
      escalation: async (args, agent) => ({
        grants: [],
        ...(await find(agent, args.sessionId)).commandOf(keysOf(args)),
      }),
      async execute(args, run) {
        const terminal = await find(run.agent, args.sessionId);
        if (!args.run_in_background) return terminal.send(keysOf(args), run.signal);
        const { id } = await terminal.sendAsJob(keysOf(args));
        return { output: '', status: `started background job ${id}` };
      },
      presentCall: ({ sessionId, text, submit }) => ({
        verb: text || submit ? 'Typed' : 'Waited for',
        subject:
          text.replace(/[\0-\x08\x0b-\x1f]/g, (key) => `^${String.fromCharCode(key.charCodeAt(0) + 64)}`) ||
          (submit ? 'Enter' : 'output'),
        detail: sessionId,
      }),
    });

    tools.register({
      ...reporting,
      name: 'terminal_read',
      description: 'Gives count lines of the scrollback, which end offset lines before the newest.',
      parameters: v.object({ sessionId, offset: count(0, 0), count: count(500) }),
      readOnly: true,
      isConcurrencySafe: () => true,
      execute: async ({ sessionId, offset, count }, { agent }) =>
        (await find(agent, sessionId)).read(offset, count),
      presentCall: ({ sessionId }) => ({ verb: 'Read terminal', subject: sessionId }),
    });

    tools.register({
      ...reporting,
      name: 'terminal_signal',
      description: "Signals a terminal's foreground process group, and waits as a send does.",
      parameters: v.object({ sessionId, signal: v.picklist(SIGNALS) }),
      // It types nothing, but what a program does on a signal is as much the agent's as what a command does.
      escalation: ({ sessionId, signal }) => ({
        grants: [],
        command: `# ${signal} to ${JSON.stringify(sessionId)}`,
      }),
      execute: async ({ sessionId, signal }, { agent }) => (await find(agent, sessionId)).signal(signal),
      presentCall: ({ sessionId, signal }) => ({ verb: 'Sent', subject: signal, detail: sessionId }),
    });

    tools.register({
      name: 'terminal_close',
      description: 'Closes a terminal and kills all that it started.',
      parameters: v.object({ sessionId }),
      group,
      readOnly: true,
      async execute({ sessionId }, { agent }) {
        await (await find(agent, sessionId)).close();
        return `closed terminal ${sessionId}`;
      },
      presentCall: ({ sessionId }) => ({ verb: 'Closed terminal', subject: sessionId }),
    });

    tools.register({
      name: 'terminal_list',
      description: 'Lists your terminals.',
      parameters: v.object({}),
      group,
      readOnly: true,
      isConcurrencySafe: () => true,
      async execute(_, { agent }) {
        const terminals = (await load()).list(agent);
        return (
          terminals.map(({ job, status }) => `${job.id} [${status()}] ${job.label}`).join('\n') ||
          '(no terminals)'
        );
      },
      presentCall: () => ({ verb: 'Listed', subject: 'terminals', quiet: true }),
    });
  },
});
