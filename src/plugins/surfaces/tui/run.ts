// One interactive run, from taking the terminal to giving it back.
import { setTimeout as sleep } from 'node:timers/promises';
import patchConsole from 'patch-console';
import type { Launch } from '../../../contracts/surface.ts';
import type { Context } from '../../../kernel/index.ts';
import type { Delivery } from '../../../ui/input/keyboard.ts';
import { TerminalUi } from '../../../ui/terminal-ui.ts';
import { loadTheme, type ThemeName } from '../../../ui/theme.ts';
import { messageOf } from '../../../util/errors.ts';
import { surfaceCommands } from './commands.ts';
import { Conversation } from './conversation.ts';
import type { Desk } from './desk.ts';
import { farewell, greeting } from './greeting.ts';

/** How long the screen waits for interrupted work to report its end. */
const WIND_DOWN_MS = 2000;

export async function run(ctx: Context, desk: Desk, theme: ThemeName, launch: Launch): Promise<number> {
  const { stdin, stdout } = process;
  const { prompt, sessionId, pickSession, notices, signal } = launch;
  let exit!: () => void;
  let fail!: (error: unknown) => void;
  const ended = new Promise<void>((resolve, reject) => ([exit, fail] = [resolve, reject]));
  if (signal.aborted) return 0;
  signal.addEventListener('abort', () => exit());
  // A terminal that has gone away fails every read and write, up to the last one.
  for (const stream of [stdin, stdout]) stream.on('error', () => exit());
  stdin.on('end', exit);

  const conversation = new Conversation(ctx, desk);
  const submit = (input: string, delivery: Delivery) =>
    void conversation.submit(input, delivery).catch((error: unknown) => {
      ui.keyboard.composer.restore([input]);
      desk.notify({ level: 'error', text: messageOf(error) });
    });
  const ui = new TerminalUi({
    stdin,
    stdout,
    theme: loadTheme(theme, !ctx.host.inheritedEnv.NO_COLOR),
    transcript: desk.transcript,
    state: () => conversation.state(),
    actions: {
      submit,
      exit,
      commands: () => conversation.commands(),
      interrupt: () => conversation.interrupt(),
      takeWaiting: () => conversation.takeWaiting(),
    },
    onError: fail,
  });
  desk.ui = ui;
  process.on('exit', ui.close);
  const restoreConsole = patchConsole((_, text) => desk.notify({ level: 'info', text }));

  async function start() {
    for (const command of surfaceCommands(ctx, desk, conversation, exit)) ctx.commands.register(command);
    for (const notice of notices) desk.notify(notice);
    await conversation.open(sessionId, () =>
      desk.transcript.begin(greeting(ctx, !sessionId && !pickSession)),
    );
    if (pickSession) await conversation.submit('/resume', 'queue');
    if (prompt) submit(prompt, 'queue');
  }

  try {
    start().catch(fail);
    await ended;
    conversation.interrupt();
    const { agent, view, since = 0 } = conversation.current ?? {};
    await Promise.race([agent?.idle(), sleep(WIND_DOWN_MS, undefined, { ref: false })]);
    if (agent && view?.title !== undefined) desk.print(farewell(agent.id, view, Date.now() - since));
    return 0;
  } finally {
    desk.ui = undefined;
    restoreConsole();
    await ui.finish();
    process.off('exit', ui.close);
  }
}
