// Keeps one session's tree, and starts it again once the user has trusted its folder. An editor can be asked only
// within a session that it knows, so that question comes with the first prompt.
import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk';
import type { Notice, Question } from '../../../contracts/interact.ts';
import { reminder } from '../../../contracts/message.ts';
import type { Context } from '../../../kernel/index.ts';
import { codeOf, DshError, messageOf, UsageError } from '../../../util/errors.ts';
import { joinSections } from '../../../util/text.ts';
import type { Opening } from './session.ts';

export interface Place {
  cwd: string;
  additionalDirectories?: readonly string[];
}

export interface EditorTree {
  ctx: Context;
  notices: Notice[];
  /** What was skipped for want of trust. `trust` records a yes for exactly that. */
  untrusted?: { items: string; warning: string; trust(): void };
  close(): Promise<void>;
}

export type Seat = Awaited<ReturnType<typeof takeSeat>>;

const trustQuestion = (items: string): Question => ({
  title: "Trust this project's configuration? It can run code on your machine and change dsh's settings.",
  body: { kind: 'code', text: items },
  choices: [
    { id: 'always', label: 'Trust and load' },
    { id: 'no', label: 'Go on without it' },
  ],
});

async function settle(plant: () => Promise<EditorTree>, opening: Opening) {
  const tree = await plant();
  try {
    const acp = tree.ctx.get('acp');
    if (!acp) throw new UsageError('NO_SERVICE', 'An editor needs the row "acp" of the profile "acp".');
    const session = await acp.open(opening);
    for (const notice of tree.notices) session.notify(notice);
    return { tree, session };
  } catch (error) {
    await tree.close();
    // The key that is missing may be among what was skipped.
    if (!tree.untrusted) throw error;
    throw new UsageError(codeOf(error) ?? 'INTERNAL', joinSections(messageOf(error), tree.untrusted.warning));
  }
}

export async function takeSeat(plant: () => Promise<EditorTree>, opening: Opening) {
  let { tree, session } = await settle(plant, opening);
  let turn: { stop: AbortController; done: Promise<unknown> } | undefined;
  /** The options that the user has set in the editor, in order. */
  const chosen: [id: string, value: string][] = [];

  const leaveTree = () => session.conversation.close().finally(() => tree.close());

  async function askForTrust(signal: AbortSignal): Promise<void> {
    const { untrusted } = tree;
    if (!untrusted) return;
    const answer = await session.ask(trustQuestion(untrusted.items), signal).catch(() => undefined);
    if (signal.aborted) return;
    tree.untrusted = undefined;
    if (answer?.id !== 'always') {
      session.notify({ level: 'warning', text: untrusted.warning });
      return;
    }
    untrusted.trust();
    const { agent } = session;
    // Input gives a session its file, so it keeps its id in the new tree.
    agent.inject(reminder('acp', "The user has trusted this project's configuration, and it is loaded."));
    await leaveTree();
    ({ tree, session } = await settle(plant, { ...opening, resume: agent.id, replays: false }));
    for (const [id, value] of chosen) session.set(id, value);
    session.tellState();
  }

  return {
    session: () => session,
    set(id: string, value: string): void {
      session.set(id, value);
      chosen.push([id, value]);
    },
    async prompt(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
      // An editor may send the next prompt on the heels of a cancellation.
      while (turn?.stop.signal.aborted) await turn.done;
      if (turn) throw new DshError('AGENT_BUSY', 'A prompt is still running. Wait for it, or cancel it.');
      const stop = new AbortController();
      const ended = AbortSignal.any([signal, stop.signal]);
      const running = askForTrust(ended)
        .then(() => session.prompt(blocks, ended))
        .finally(() => (turn = undefined));
      turn = { stop, done: running.catch(() => undefined) };
      return running;
    },
    cancel(): void {
      turn?.stop.abort();
      session.conversation.cancel();
    },
    async close(): Promise<void> {
      turn?.stop.abort();
      await turn?.done;
      await leaveTree();
    },
  };
}
