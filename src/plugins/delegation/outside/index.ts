// Other coding agents as subagents. Each is looked for before the first request, and offered only if it is there.
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { findProgram } from '../../../util/programs.ts';

export const IS_NESTED = 'DSH_IS_SUBAGENT';
/** These are offered without being configured. */
export const KNOWN_COMMANDS = { codex: 'codex', 'claude-code': 'claude' };

const Entry = v.strictObject({
  protocol: v.optional(v.picklist(['codex', 'claude-code', 'acp', 'dsh-sdk'])),
  command: v.optional(v.pipe(v.string(), v.nonEmpty())),
  args: v.optional(v.array(v.string())),
  /** Variables that it keeps although they look like secrets. */
  passEnv: v.optional(v.array(v.string())),
  disabled: v.optional(v.boolean()),
});

export type Entry = v.InferOutput<typeof Entry>;

const Name = v.pipe(
  v.string(),
  v.regex(/^[a-z][a-z\d-]{0,39}$/, 'must be lower-case letters, digits and dashes'),
);

export default definePlugin({
  name: 'other-agents',
  inject: ['host', 'subagents', 'tools', 'permissions'],
  Config: v.strictObject({ agents: v.optional(v.record(Name, Entry), {}) }),
  apply(ctx, { agents }) {
    const { inheritedEnv } = ctx.host;

    async function offerAll(): Promise<void> {
      const installed = Object.entries(KNOWN_COMMANDS).flatMap(([name, command]) =>
        findProgram(command, inheritedEnv.PATH ?? '') ? name : [],
      );
      const names = [...new Set([...installed, ...Object.keys(agents)])].filter(
        (name) => !agents[name]?.disabled,
      );
      if (names.length > 0) (await import('./offer.ts')).offer(ctx, names, agents);
    }

    // A dsh that another one started reads the same config, and could start a third.
    if (inheritedEnv[IS_NESTED]) return;
    let offering: Promise<void> | undefined;
    ctx.on('agent/pre-step', (_, next) => (offering ??= offerAll()).then(() => next()), { prepend: true });
  },
});
