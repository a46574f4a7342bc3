// One interactive run, from taking the terminal to giving it back.
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import patchConsole from 'patch-console';
import type { Launch, Move } from '../../../contracts/surface.ts';
import type { Context } from '../../../kernel/index.ts';
import { alertFor, Attention } from '../../../ui/attention.ts';
import { TerminalUi } from '../../../ui/terminal-ui.ts';
import { resumeCommand } from '../../../shared/resuming.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { adoptManner, manner } from '../../../view/wording.ts';
import { surfaceCommands } from './commands.ts';
import { Conversation } from './conversation.ts';
import type { Desk } from './desk.ts';
import { Drafts } from './drafts.ts';
import { farewell, greeting, hintLine } from './greeting.ts';
import type { Config } from './index.ts';
import { InputHistory } from './input-history.ts';
import { Look } from './look.ts';
import { followSurroundings } from './surroundings.ts';

/** How long the screen waits for interrupted work to report its end. */
const WIND_DOWN_MS = 2000;
/** Hints may read the disk, so the first frame and the keys typed during start-up come before them. */
const HINT_DELAY_MS = 40;

function showHints(desk: Desk, conversation: Conversation): void {
  const { agent, view } = conversation.current ?? {};
  if (agent?.phase !== 'idle' || view?.count) return;
  for (const each of conversation.commands()) {
    try {
      const hint = each.hintAtStart?.();
      if (hint) desk.print(hintLine(hint));
    } catch (error) {
      desk.notify({ level: 'warning', text: `/${each.name}: ${messageOf(error)}` });
    }
  }
}

export async function run(ctx: Context, desk: Desk, config: Config, launch: Launch): Promise<number | Move> {
  const { host } = ctx;
  const { sessionId, command, throwaway, signal } = launch;
  const warn = (text: string) => desk.notify({ level: 'warning', text });
  await adoptManner(host.inheritedEnv, config);
  const linear = manner.isAppendOnly ? await import('../../../ui/linear/linear.ts') : undefined;
  const vim = config.vim && (await import('../../../ui/input/vim.ts'));
  const look = new Look(host);
  await look.choose(config.theme).catch((error: unknown) => warn(messageOf(error)));
  if (signal.aborted) return 0;

  let { prompt } = launch;
  let isEnding = false;
  let end!: (move?: Move) => void;
  let fail!: (error: unknown) => void;
  const ended = new Promise<Move | undefined>((resolve, reject) => {
    fail = reject;
    end = (move) => {
      isEnding = true;
      resolve(move && { ...move, prompt });
    };
  });
  signal.addEventListener('abort', () => end());
  // A terminal that has gone away fails every read and write, up to the last one.
  for (const stream of [process.stdin, process.stdout]) stream.on('error', () => end());
  process.stdin.on('end', () => end());

  const conversation = new Conversation(ctx, desk, end);
  const showBranch = followSurroundings(ctx, desk);
  const alert = config.notifications === 'auto' ? alertFor(host.inheritedEnv) : config.notifications;
  const attention = new Attention(basename(host.workspace), alert);
  const ui = new TerminalUi({
    Linear: linear?.Linear,
    theme: () => look.theme,
    attention,
    transcript: desk.transcript,
    state: () => conversation.state(),
    actions: conversation,
    onReport({ background, hasFocus }) {
      if (background) look.noteBackground(background);
      attention.hasFocus = hasFocus ?? attention.hasFocus;
      showBranch();
    },
    onError: fail,
  });
  const stage = (desk.stage = { ctx, ui, conversation });
  const { composer } = ui.keyboard;
  const drafts = throwaway ? undefined : new Drafts(host, warn);
  desk.transcript.hints = (occasion) => conversation.commands().flatMap((each) => each[occasion] ?? []);
  process.on('exit', ui.close);
  const restoreConsole = patchConsole((_, text) => desk.notify({ level: 'info', text: text.trimEnd() }));

  async function start() {
    for (const own of surfaceCommands(desk, stage, look)) ctx.commands.register(own);
    if (!throwaway)
      composer.history.store = new InputHistory(ctx, warn, () => conversation.current?.agent.id);
    if (vim) composer.useVim(vim.Vim);
    composer.offer(drafts?.read() ?? []);
    if (launch.draft?.length) composer.restore([launch.draft.join('\n')]);
    // The input box shows while the session opens, and what is typed meanwhile is kept.
    await ui.drawNow();
    for (const notice of launch.notices) desk.notify(notice);
    await conversation.open(sessionId, (agent) => {
      const facts: string[] = [];
      agent.ctx.emit('agent/greeting', agent, facts);
      desk.transcript.begin(greeting(host, facts));
    });
    ui.screen.askForReports({ background: look.hasColour });
    if (!sessionId && !command && !prompt)
      setTimeout(() => !isEnding && showHints(desk, conversation), HINT_DELAY_MS).unref();
    if (command) await conversation.deliver(command, 'queue');
    if (prompt && !isEnding) conversation.submit(prompt, 'queue');
    prompt = undefined;
  }

  try {
    start().catch((error: unknown) => {
      // The user has closed a question that the session cannot start without.
      if (codeOf(error) !== 'CANCELLED') fail(error);
      else desk.notify({ level: 'info', text: messageOf(error) });
      end();
    });
    // Before anything that may hang or fail.
    const move = await ended.finally(() => drafts?.replace(composer.unsent));
    const { agent, view, since = 0 } = conversation.current ?? {};
    agent?.ctx.emit('agent/leaving', agent);
    conversation.interrupt();
    await Promise.race([conversation.idle(), sleep(WIND_DOWN_MS, undefined, { ref: false })]);
    if (agent && view?.title !== undefined)
      desk.print(farewell(view, Date.now() - since, throwaway ? undefined : resumeCommand(agent)));
    return move ?? 0;
  } finally {
    isEnding = true;
    desk.stage = undefined;
    restoreConsole();
    await ui.finish();
    process.off('exit', ui.close);
  }
}
