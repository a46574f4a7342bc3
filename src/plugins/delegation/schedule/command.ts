// /schedule: the user's side.
import type { CommandCall } from '../../../contracts/commands.ts';
import { reminder } from '../../../contracts/message.ts';
import type { Picker } from '../../../contracts/picker.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { firstLine } from '../../../util/text.ts';
import type { ScheduleKeeper } from './keeper.ts';
import { localTime } from './words.ts';

const NONE = 'There are no reminders. Ask for one, as in "check the build in 20 minutes".';

function pickerFor(keeper: ScheduleKeeper, remove: (id: string) => void): Picker {
  return {
    list() {
      const entries = keeper
        .list()
        .map(({ id, prompt, when }) => ({ id, label: firstLine(prompt, 40), details: [when] }));
      return { title: 'Reminders', entries, note: entries.length === 0 ? NONE : undefined };
    },
    preview({ id }) {
      const { prompt = '', next_at: next } = keeper.list().find((each) => each.id === id) ?? {};
      const rows = [
        { label: 'Id', text: id },
        { label: 'Next', text: next ? localTime(next) : 'never' },
      ];
      return { rows, notes: [firstLine(prompt.replace(/\s+/g, ' '), 400)] };
    },
    actions: [
      { key: 'enter', label: 'read' },
      { key: 'x', label: 'delete', run: (selection) => selection && remove(selection.id) },
    ],
  };
}

export async function runScheduleCommand(
  ctx: Context,
  keeper: ScheduleKeeper,
  { agent, args, signal }: CommandCall,
): Promise<string | undefined> {
  function remove(id: string): void {
    if (!keeper.remove(id))
      throw new DshError('NO_REMINDER', `There is no reminder ${id}. /schedule lists them.`);
    // The model may be counting on it.
    agent.inject(reminder('schedule-command', `The user deleted the reminder ${id}.`));
  }

  if (args) {
    const [, id] = /^delete\s+(\S+)$/.exec(args.toLowerCase()) ?? [];
    if (!id)
      throw new DshError(
        'BAD_COMMAND',
        'Use /schedule alone, or /schedule delete with an id. To set a reminder, ask for it in a message.',
      );
    remove(id);
    return `Deleted ${id}.`;
  }
  const interact = ctx.get('interact');
  const lines = keeper.list().map(({ id, when, prompt }) => `${id} · ${when} · ${firstLine(prompt, 200)}`);
  if (lines.length === 0 || !interact?.canAsk) return lines.join('\n') || NONE;
  const picked = await interact.pick(pickerFor(keeper, remove), signal);
  const chosen = keeper.list().find(({ id }) => id === picked?.id);
  if (chosen)
    await interact.pager(`${chosen.id} · ${chosen.when}`, { kind: 'text', text: chosen.prompt }, signal);
  return undefined;
}
