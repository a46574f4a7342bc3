// The commands that drive the terminal UI itself. Features register their own.
import { requireIdle, type Command } from '../../../contracts/commands.ts';
import { renderHelp } from '../../../ui/text/help.ts';
import { DshError } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import type { Desk, Stage } from './desk.ts';
import type { Look } from './look.ts';

export function surfaceCommands(desk: Desk, { ctx, ui, conversation }: Stage, look: Look): Command[] {
  const { composer } = ui.keyboard;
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
        return conversation.startAfresh();
      },
    },
    {
      name: 'retry',
      description: 'Continue after an error or an interruption',
      run({ agent }) {
        // Subagents in the background go on beside the turn, as they did before it failed.
        requireIdle({ phase: agent.phase, isHeld: false });
        const ending = agent.session.last('turn/end')?.data.reason.kind ?? 'completed';
        if (ending === 'completed') throw new DshError('NO_FAILURE', 'There is nothing to retry.');
        agent.retry();
      },
    },
    {
      name: 'editor',
      description: 'Edit the draft in $EDITOR',
      binding: { key: 'ctrl+g' },
      async run() {
        const text = await desk.edit(composer.message);
        if (text !== undefined) composer.rewrite(text);
      },
    },
    {
      name: 'vim',
      description: "Turn vim's keys on or off",
      preference: { setting: 'vim', current: () => (composer.vim ? 'on' : 'off') },
      async run() {
        const isOn = !composer.vim;
        composer.useVim(isOn ? (await import('../../../ui/input/vim.ts')).Vim : undefined);
        const { editConfig } = await import('../../../util/config-edit.ts');
        const file = await editConfig(ctx.host.home, (config) => config.set('vim', isOn));
        return `Vim mode is ${isOn ? 'on' : 'off'}. Saved in ${displayPath(file)}.`;
      },
    },
    {
      name: 'transcript',
      description: 'Read the whole session, with nothing folded',
      binding: { key: 'ctrl+o', description: 'Read the whole session' },
      run: ({ agent, signal }) => desk.page('Transcript', { kind: 'session', id: agent.id }, signal),
    },
    {
      name: 'todos',
      description: 'Fold or unfold the todos',
      binding: { key: 'ctrl+t' },
      run() {
        ui.arePinsFolded = !ui.arePinsFolded;
      },
    },
    {
      name: 'theme',
      usage: '[name]',
      description: 'Choose the colours',
      preference: { setting: 'theme', current: () => look.name },
      run: async (call) => (await import('./theme-command.ts')).changeTheme(ctx.host, desk, look, call),
    },
    { name: 'exit', aliases: ['quit'], description: 'Leave dsh', run: () => conversation.exit() },
  ];
  return commands.map((command) => ({ ...command, unlogged: true }));
}
