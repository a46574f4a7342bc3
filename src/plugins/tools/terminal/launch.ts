// Starts a relay in a sandbox of its own, so that ending it ends all that the terminal started.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { startHelper, type Helper } from '../../../util/helper-process.ts';
import { makeRunFolder, removeRunFolder } from '../../../util/run-folder.ts';
import { ANSWER_FD, type Request } from './relay/protocol.ts';

/** Closes the descriptors that dsh inherited, since each would be a way out, and stays to reap orphans. */
const WRAPPER = `
for fd in /dev/fd/*; do
  fd=\${fd##*/}
  ((fd > 2)) && eval "exec $fd>&-"
done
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

export async function launchRelay({ host, sandbox }: Context, caller: Caller, cwd: string): Promise<Helper> {
  const relay = createRequire(import.meta.url).resolve('#terminal-relay');
  const argv = ['bash', '--norc', '-c', WRAPPER, 'bash', process.execPath, relay];
  const folder = makeRunFolder(host.home);
  try {
    const inputrc = join(folder, 'inputrc');
    writeFileSync(inputrc, INPUTRC);
    const helper = await sandbox.launch(caller, { argv, pipes: folder }, (launch) =>
      startHelper(launch.argv, launch.env),
    );
    void helper.ended.then(() => removeRunFolder(folder));
    const inherited = Object.entries(sandbox.environment(caller)).filter(([name]) => !LEFT_OUT.test(name));
    const env = { ...Object.fromEntries(inherited), ...VARIABLES, INPUTRC: inputrc };
    helper.input.write(`\n${JSON.stringify({ kind: 'start', cwd, env } satisfies Request)}\n`);
    return helper;
  } catch (error) {
    removeRunFolder(folder);
    throw error;
  }
}
