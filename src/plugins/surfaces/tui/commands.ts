// The commands that drive the terminal UI itself. Features register their own.
import type { Agent } from '../../../contracts/agent.ts';
import type { Command } from '../../../contracts/commands.ts';
import type { SessionStore, StoredSession } from '../../../contracts/session-store.ts';
import type { Context } from '../../../kernel/index.ts';
import { Picker, type PickerEntry } from '../../../ui/input/picker.ts';
import { renderHelp } from '../../../ui/text/help.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { ago, dotted } from '../../../view/figures.ts';
import type { Conversation } from './conversation.ts';
import type { Desk } from './desk.ts';

const MOST_LISTED = 300;

export function sessionEntry(store: SessionStore, { id, updatedAt }: StoredSession): PickerEntry {
  const detail = dotted(ago(Date.now() - updatedAt), id.slice(0, 6));
  try {
    return { id, detail, label: store.summarize(id).title || '(no message)' };
  } catch (error) {
    // One damaged log must not hide the others.
    return { id, detail, label: `(unreadable) ${messageOf(error)}` };
  }
}

function requireIdle({ phase }: Agent): void {
  if (phase !== 'idle') throw new DshError('AGENT_BUSY', 'dsh is still working. Wait, or press Esc first.');
}

export function surfaceCommands(
  ctx: Context,
  desk: Desk,
  conversation: Conversation,
  exit: () => void,
): Command[] {
  const store = ctx.sessionStore;
  const announce = (text: string) => () =>
    desk.print({ kind: 'printout', render: ({ theme }) => [theme.muted(`── ${text} ──`)] });

  async function pickSession(agent: Agent, signal: AbortSignal): Promise<string | undefined> {
    const others = store.list().filter(({ id }) => id !== agent.id);
    if (others.length === 0) throw new DshError('NO_SESSION', 'This project has no other session to resume.');
    const title = others.length > MOST_LISTED ? `Resume one of the newest ${MOST_LISTED}` : 'Resume';
    const entries = others.slice(0, MOST_LISTED).map((session) => sessionEntry(store, session));
    return desk.ask(new Picker(title, entries), signal);
  }

  const commands: Command[] = [
    {
      name: 'help',
      description: 'Show the keys and commands',
      run: ({ agent }) =>
        desk.print({ kind: 'printout', render: (pen) => renderHelp(ctx.commands.list(agent), pen) }),
    },
    {
      name: 'new',
      aliases: ['clear'],
      description: 'Start a new session',
      run({ agent }) {
        requireIdle(agent);
        return conversation.open(undefined, announce('New session'));
      },
    },
    {
      name: 'resume',
      usage: '[id]',
      description: 'Continue an earlier session',
      async run({ agent, args, signal }) {
        requireIdle(agent);
        const id = args ? store.resolve(args) : await pickSession(agent, signal);
        if (id && id !== agent.id) await conversation.open(id, announce(`Resumed ${id}`));
      },
    },
    {
      name: 'retry',
      description: 'Continue after an error or an interruption',
      run({ agent }) {
        requireIdle(agent);
        const ending = agent.session.last('turn/end')?.data.reason.kind ?? 'completed';
        if (ending === 'completed') throw new DshError('NO_FAILURE', 'There is nothing to retry.');
        agent.retry();
      },
    },
    { name: 'exit', aliases: ['quit'], description: 'Leave dsh', run: exit },
  ];
  return commands.map((command) => ({ ...command, unlogged: true }));
}
