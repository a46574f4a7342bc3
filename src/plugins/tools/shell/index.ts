// Runs commands. A sandbox starts once, and each command is then only a fork inside it.
import * as v from 'valibot';
import { rootOf } from '../../../contracts/agent.ts';
import { isWider } from '../../../contracts/sandbox.ts';
import type { Command, Shell } from '../../../contracts/shell.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { toolBegunIn } from '../../../shared/begun-call.ts';
import { perAgent } from '../../../shared/per-agent.ts';
import { DshError } from '../../../util/errors.ts';
import { forkingShell } from './agent-shell.ts';

/** Linux passes no longer argument to `bash -c`. */
const SCRIPT_LIMIT_BYTES = 128 * 1024 - 1;

function refuseUnrunnable({ script, argv = [] }: Command, cwd: string): void {
  if ([script, cwd, ...argv].some((text) => text.includes('\0')))
    throw new DshError('INVALID_COMMAND', 'A command and its folder cannot contain a NUL character.');
  if (Buffer.byteLength(script) > SCRIPT_LIMIT_BYTES)
    throw new DshError(
      'INVALID_COMMAND',
      'A command can be at most 128 KiB long. Write it to a file, and run that.',
    );
}

export default definePlugin({
  name: 'shell',
  inject: ['host', 'sandbox', 'permissions', 'systemPrompt'],
  Config: v.strictObject({
    /** The sandbox starts as soon as the model begins to write a call to one of these tools. */
    startFor: v.optional(v.array(v.string()), []),
  }),
  async apply(ctx, { startFor }) {
    const { host, permissions } = ctx;
    const windows =
      process.platform === 'win32' ? (await import('./windows.ts')).windowsShells(ctx) : undefined;
    const shells = perAgent(
      ctx,
      (agent) => windows?.open(agent) ?? forkingShell(ctx, agent),
      (shell) => shell.close({ forGood: true }),
    );

    ctx.on('agent/session-start', (agent) => {
      let mode = permissions.preset(agent).sandbox;
      agent.ctx.on('session/event', (session, event) => {
        const { type } = event;
        // A child in a worktree hears of its root's preset.
        if (session !== agent.session && type !== 'permission/preset') return;
        const begun = toolBegunIn(event);
        if (begun !== undefined && startFor.includes(begun)) {
          const shell = shells.of(agent);
          shell.prepare?.().catch(() => undefined);
        } else if (type === 'permission/preset') {
          const before = mode;
          mode = permissions.preset(agent).sandbox;
          // What runs with more freedom than the user now allows has to go.
          for (const [owner, shell] of isWider(before, mode) ? shells.opened : [])
            if (rootOf(owner) === rootOf(agent)) void shell.close({ forGood: false });
        }
      });
    });

    const start: Shell['start'] = async ({ agent, grants, signal }, command) => {
      const cwd = command.cwd ?? host.workspace;
      refuseUnrunnable(command, cwd);
      return shells.of(agent).start({ agent, grants, signal }, { ...command, cwd });
    };
    ctx.provide('shell', { start, dialect: (agent) => windows?.dialect(agent) ?? 'bash' });
  },
});
