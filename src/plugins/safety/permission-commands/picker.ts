// The list of /permissions: the presets, and then the saved rules.
import type { Agent } from '../../../contracts/agent.ts';
import type { PermissionPreset } from '../../../contracts/permissions.ts';
import type { PickerEntry } from '../../../contracts/picker.ts';
import type { SandboxMode } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { displayPath } from '../../../util/paths.ts';

const RULE = 'rule:';
const REACH: Record<SandboxMode, string> = {
  'read-only': 'Commands can write nothing, have no network, and cannot read your credentials.',
  'workspace-write':
    'Commands can write to the workspace and /tmp, have no network, and cannot read your credentials.',
  'danger-full-access': 'Commands can change, read and send whatever you can.',
};

async function limitsOf(ctx: Context, { description, sandbox }: PermissionPreset): Promise<string[]> {
  const status = sandbox === 'danger-full-access' ? undefined : await ctx.get('sandbox')?.status();
  const notes = [`${description}. ${REACH[sandbox]}`];
  if (!status) return notes;
  const { enforcement, backend, missing, limits = [] } = status;
  return [...notes, `Sandbox: ${enforcement}${backend ? `, by ${backend}` : ''}.`, ...missing, ...limits];
}

/** Gives the name of the preset that the user chose. */
export async function pickPreset(
  ctx: Context,
  agent: Agent,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { permissions, interact } = ctx;
  const rules = ctx.get('rules');
  const current = permissions.preset(agent).name;
  const modes = Object.keys(REACH);
  const presets = permissions.list().sort((a, b) => modes.indexOf(a.sandbox) - modes.indexOf(b.sandbox));
  const where = displayPath(ctx.host.workspace);

  async function entries(): Promise<PickerEntry[]> {
    const saved = (await rules?.remembered()) ?? [];
    return [
      ...presets.map(({ name }) => ({
        id: name,
        label: name,
        details: [name === current ? 'preset, in force' : 'preset'],
        keys: ['enter'],
      })),
      ...saved.map((rule) => ({ id: RULE + rule, label: rule, details: ['saved rule'], keys: ['x'] })),
    ];
  }

  async function forget(rule: string): Promise<void> {
    await rules?.forget(rule);
    interact.notify({ level: 'info', text: `Removed the rule ${rule}.` });
  }

  const picked = await interact.pick(
    {
      start: current,
      list: async () => ({ title: 'Permissions', entries: await entries() }),
      async preview({ id }) {
        const preset = presets.find(({ name }) => name === id);
        return {
          notes: preset
            ? await limitsOf(ctx, preset)
            : [`Allowed unasked in ${where}: ${id.slice(RULE.length)}`],
        };
      },
      actions: [
        { key: 'enter', label: 'choose' },
        {
          key: 'x',
          label: 'remove',
          run: (selection) => selection && forget(selection.id.slice(RULE.length)),
        },
      ],
    },
    signal,
  );
  return picked?.id;
}
