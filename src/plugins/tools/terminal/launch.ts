// Starts a relay in a sandbox of its own, so that ending it ends all that the terminal started.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { CLOSE_INHERITED, launchWithFolder } from '../../../shared/launch.ts';
import { startHelper, type Helper } from '../../../util/helper-process.ts';
import { ANSWER_FD, type Request } from './relay/protocol.ts';

/** It stays to reap orphans. */
const WRAPPER = `${CLOSE_INHERITED}
echo ready
read -r && "$@" "$BASH" ${ANSWER_FD}>&2 2>&1
exit`;

/** A tab in typed text stays a tab. */
const INPUTRC = 'set disable-completion on\n';
/** They lead to the user's own terminal, or would upset the shell. */
const LEFT_OUT = /^(?:TMUX.*|STY|\w+_TTY|TERM_PROGRAM.*|COLUMNS|LINES|PROMPT_COMMAND|PS\d|TMOUT|SHELLOPTS)$/;
const VARIABLES = {
  TERM: 'xterm-256color',
  PS1: '$ ',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  // Nothing joins the user's history, and no key brings back a line that the rules would not see.
  HISTFILE: '/dev/null',
  HISTSIZE: '0',
  BASH_SILENCE_DEPRECATION_WARNING: '1',
};

export function launchRelay(ctx: Context, caller: Caller, cwd: string): Promise<Helper> {
  const relay = createRequire(import.meta.url).resolve('#terminal-relay');
  const command = () => ['bash', '--norc', '-c', WRAPPER, 'bash', process.execPath, relay];
  return launchWithFolder(ctx, caller, command, async (launch) => {
    const inputrc = join(launch.folder, 'inputrc');
    writeFileSync(inputrc, INPUTRC);
    const helper = await startHelper(launch.argv, launch.env);
    const inherited = Object.entries(ctx.sandbox.environment(caller)).filter(
      ([name]) => !LEFT_OUT.test(name),
    );
    const env = { ...Object.fromEntries(inherited), ...VARIABLES, INPUTRC: inputrc };
    helper.input.write(`\n${JSON.stringify({ kind: 'start', cwd, env } satisfies Request)}\n`);
    return helper;
  });
}
