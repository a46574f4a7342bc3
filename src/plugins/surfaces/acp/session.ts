// One session of an editor, in a tree of its own.
import type { ContentBlock, McpServer, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { Card } from '../../../contracts/card.ts';
import type { ApprovalRequest, Decision } from '../../../contracts/conversation.ts';
import type { Notice, Question } from '../../../contracts/interact.ts';
import type { Context } from '../../../kernel/index.ts';
import { waitForReader } from '../../../shared/pace.ts';
import { DshError } from '../../../util/errors.ts';
import { askPermission, askQuestion, type Editor } from './asking.ts';
import type { Kinds } from './cards.ts';
import { promptOf, serversOf } from './input.ts';
import { Narrator } from './narrator.ts';
import { setOption, stateOf } from './options.ts';

export interface Opening extends Editor {
  resume?: string;
  /** The editor is sent the history. */
  replays?: boolean;
  mcpServers: readonly McpServer[];
}

export type EditorSession = Awaited<ReturnType<typeof openSession>>;

const STOP_REASONS: Record<string, StopReason> = {
  ABORTED: 'cancelled',
  MAX_TOKENS: 'max_tokens',
  BUDGET: 'max_turn_requests',
  BLOCKED: 'refusal',
  // The user has been told why.
  COMMAND_FAILED: 'end_turn',
};

export async function openSession(ctx: Context, opening: Opening, kinds: Kinds) {
  const { client, capabilities, resume, replays, mcpServers } = opening;
  const { workspace } = ctx.host;
  /** By session: its own, and its subagents'. */
  const narrators = new Map<string, Narrator>();
  /** The card of each call that policy is deciding on. */
  const deciding = new Map<string, Card>();
  /** An editor drops updates of a session that it does not know yet, so they wait here. */
  let held: (() => void)[] | undefined = [];
  let isMuted = !replays;
  let lastSent: Promise<unknown> | undefined;
  let toldCommands = '';

  const onceKnown = (tell: () => void) => (held ? void held.push(tell) : tell());

  function send(update: SessionUpdate): void {
    // It fails only once the editor has gone, and then everything ends anyway.
    if (!isMuted) lastSent = client.notify('session/update', { sessionId: agent.id, update }).catch(() => 0);
  }

  /** A subagent's paths start from its own folder, which may be a worktree. */
  function narratorOf(sessionId: string, folder = workspace): Narrator {
    const narrator =
      narrators.get(sessionId) ??
      new Narrator({ send, kinds, workspace: folder }, ctx.conversations.renderers, sessionId !== agent.id);
    narrators.set(sessionId, narrator);
    return narrator;
  }

  const notify = ({ level, text }: Notice) =>
    onceKnown(() => {
      if (level === 'info' || !capabilities.session?.notices) narratorOf(agent.id).say(text);
      else send({ sessionUpdate: 'notice', severity: level, title: text });
    });

  function tellState(): void {
    const { modes, configOptions } = stateOf(ctx, agent);
    if (modes) send({ sessionUpdate: 'current_mode_update', currentModeId: modes.currentModeId });
    send({ sessionUpdate: 'config_option_update', configOptions });
  }

  /** They come and go with files and MCP servers. */
  function tellCommands(): void {
    const availableCommands = (ctx.get('commands')?.list(agent) ?? []).map(
      ({ name, description, usage }) => ({ name, description, ...(usage && { input: { hint: usage } }) }),
    );
    const listed = JSON.stringify(availableCommands);
    if (listed !== toldCommands) send({ sessionUpdate: 'available_commands_update', availableCommands });
    toldCommands = listed;
  }

  /** Call it once the editor knows the session. */
  function announce(): void {
    const waiting = held ?? [];
    held = undefined;
    for (const tell of waiting) tell();
    tellCommands();
  }

  const ask = (question: Question, signal: AbortSignal) =>
    askQuestion({ ...opening, sessionId: agent.id, workspace, signal }, question);

  async function approve(request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const { sessionId, callId, name, arguments: input } = request.call;
    const card = deciding.get(sessionId + callId);
    // No tool of this tree stands behind an outside agent's request, so nothing else tells of its end.
    const isOutside = !card && ctx.agents.list().some(({ id }) => id === sessionId);
    const { calls } = narratorOf(sessionId);
    const call = calls.show(callId, card ?? { subject: name }, 'pending', input);
    const asking = { ...opening, sessionId: agent.id, workspace: calls.workspace, signal };
    let decision: Decision = 'deny';
    try {
      const id = await askPermission(asking, request, call);
      if (id === 'once' || id === 'always') decision = id;
      return decision;
    } finally {
      if (isOutside) calls.end(callId, { status: decision === 'deny' ? 'failed' : 'completed' });
    }
  }

  function listen(): void {
    ctx.on('session/event', ({ id, header }, event) =>
      onceKnown(() => {
        narratorOf(id, header.cwd).hear(event);
        if (id === agent.id && ['permission/preset', 'model/choice'].includes(event.type)) tellState();
      }),
    );
    ctx.on('agent/session-end', ({ id }) => void narrators.delete(id));
    ctx.on('tools/revise', (call) => void deciding.set(call.agent.id + call.callId, call.card));
    ctx.on('tools/progress', (call, body) => narratorOf(call.agent.id).calls.progress(call.callId, body));
    ctx.on('tools/result', ({ agent: { id }, callId }, { card, error, text }) => {
      const { calls } = narratorOf(id);
      deciding.delete(id + callId);
      if (calls.isUnlogged(callId))
        calls.finish(callId, { card, outcome: error ? 'failed' : 'done', problem: error && text });
    });
  }

  async function replay(): Promise<void> {
    const narrator = narratorOf(agent.id);
    for (const event of agent.session.events()) {
      narrator.hear(event, true);
      if (replays) await lastSent?.then(() => waitForReader());
    }
    isMuted = false;
    narrator.tellUsage();
  }

  /** A slow server never holds up the session. */
  function attachServers(): void {
    const mcp = ctx.get('mcp');
    if (mcp) mcp.attach(agent, serversOf(mcpServers)).catch((error: unknown) => ctx.fiber.report(error));
    else
      notify({ level: 'warning', text: 'The editor\'s MCP servers need the row "mcp", which is disabled.' });
  }

  async function prompt(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    announce();
    const { text, ...attached } = promptOf(blocks, workspace);
    const { error } = await conversation.prompt(text, { ...attached, commands: true, signal });
    tellCommands();
    if (!error) return 'end_turn';
    const reason = STOP_REASONS[error.code];
    if (!reason) throw new DshError(error.code, error.message);
    if (reason === 'refusal') notify({ level: 'warning', text: error.message });
    return reason;
  }

  const conversation = await ctx.conversations.open(
    {
      onNotice: notify,
      onApproval: approve,
      // Until the editor knows the session, there is nowhere to ask.
      onQuestion: (question, signal) => (held ? undefined : ask(question, signal)),
    },
    resume,
  );
  const { agent } = conversation;
  listen();
  await replay();
  if (mcpServers.length > 0) attachServers();
  const state = () => stateOf(ctx, agent);
  const set = (id: string, value: string) => setOption(ctx, agent, id, value);
  return { agent, conversation, announce, prompt, notify, ask, state, set, tellState };
}
