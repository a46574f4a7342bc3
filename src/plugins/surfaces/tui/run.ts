// One interactive run, from taking the terminal to giving it back.
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import patchConsole from 'patch-console';
import type { Launch, Move } from '../../../contracts/surface.ts';
import type { Context } from '../../../kernel/index.ts';
import { alertFor, Attention, type Alert } from '../../../ui/attention.ts';
import type { Delivery } from '../../../ui/input/keyboard.ts';
import { TerminalUi } from '../../../ui/terminal-ui.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { realFolder } from '../../../util/real-path.ts';
import { adoptManner, manner, type Wording } from '../../../view/wording.ts';
import { surfaceCommands } from './commands.ts';
import { Conversation } from './conversation.ts';
import type { Desk } from './desk.ts';
import { Drafts } from './drafts.ts';
import { divider, farewell, greeting, hintLine } from './greeting.ts';
import { InputHistory } from './input-history.ts';
import { Look } from './look.ts';
import { screenCommands } from './screen-commands.ts';
import { followSurroundings, mayEndJobs } from './surroundings.ts';

/** How long the screen waits for interrupted work to report its end. */
const WIND_DOWN_MS = 2000;
/** Hints may read the disk, so the first frame and the keys typed during start-up come before them. */
const HINT_DELAY_MS = 40;

export async function run(
  ctx: Context,
  desk: Desk,
  { theme, notifications, ...wording }: { theme: string; notifications: Alert | 'auto' } & Wording,
  launch: Launch,
): Promise<number | Move> {
  const { stdin, stdout } = process;
  const { sessionId, command, throwaway, notices, signal } = launch;
  let { prompt } = launch;
  let isEnding = false;
  let move: Move | undefined;
  let exit!: () => void;
  let fail!: (error: unknown) => void;
  const ended = new Promise<void>((resolve, reject) => ([exit, fail] = [resolve, reject]));
  await adoptManner(ctx.host.inheritedEnv, wording);
  const linear = manner.isAppendOnly ? await import('../../../ui/linear/linear.ts') : undefined;
  const look = new Look(ctx.host);
  await look
    .choose(theme)
    .catch((error: unknown) => desk.notify({ level: 'warning', text: messageOf(error) }));
  if (signal.aborted) return 0;
  signal.addEventListener('abort', () => exit());
  // A terminal that has gone away fails every read and write, up to the last one.
  for (const stream of [stdin, stdout]) stream.on('error', () => exit());
  stdin.on('end', exit);

  const conversation = new Conversation(ctx, desk);
  const submit = (input: string, delivery: Delivery, folded?: string) =>
    void conversation.submit(input, delivery, folded).catch((error: unknown) => {
      ui.keyboard.composer.restore([input]);
      desk.notify({ level: 'error', text: messageOf(error) });
    });
  const currentAgent = () => conversation.current?.agent;
  const showBranch = followSurroundings(ctx, desk, currentAgent);
  const alert = notifications === 'auto' ? alertFor(ctx.host.inheritedEnv) : notifications;
  const attention = new Attention(basename(ctx.host.workspace), alert);
  let isLeaving = false;
  /** Asking to leave a second time answers the question about jobs. */
  async function leave() {
    if (isLeaving) {
      exit();
      return;
    }
    isLeaving = true;
    if (await mayEndJobs(ctx, currentAgent(), 'Exit')) exit();
    isLeaving = false;
  }
  const ui = new TerminalUi({
    stdin,
    stdout,
    Linear: linear?.Linear,
    theme: () => look.theme,
    attention,
    transcript: desk.transcript,
    state: () => conversation.state(),
    actions: {
      submit,
      exit: () => void leave(),
      commands: () => conversation.commands(),
      suggest: (query, limit, stop) => conversation.suggest(query, limit, stop),
      interrupt: () => conversation.interrupt(),
      hurry: () => conversation.hurry(),
      takeWaiting: () => conversation.takeWaiting(),
    },
    onReport(report) {
      if (report.kind === 'background') look.noteBackground(report.colour);
      else attention.hasFocus = report.hasFocus;
      showBranch();
    },
    onError: fail,
  });
  desk.ui = ui;
  desk.ctx = ctx;
  desk.transcript.hints = (occasion) => conversation.commands().flatMap((each) => each[occasion] ?? []);
  desk.openSession = async (id, { fork } = {}) => {
    const { workspace } = ctx.host;
    const isCurrent = id === conversation.current?.agent.id;
    if ((fork || !isCurrent) && !(await mayEndJobs(ctx, currentAgent(), 'Leave this session'))) return;
    // A session whose folder is gone continues here.
    if (!isCurrent && (realFolder(ctx.sessionStore.summarize(id).cwd) ?? workspace) !== workspace) {
      move = { sessionId: id, fork, prompt };
      exit();
    } else if (fork || !isCurrent) {
      const opened = fork ? await ctx.sessions.fork(id) : id;
      await conversation.open(opened, ({ session }) => {
        const { parentSession, seedLength = 0 } = session.header;
        const isFreshFork = parentSession && (session.last('turn/start')?.seq ?? -1) < seedLength;
        desk.print(divider(isFreshFork ? `Forked ${parentSession} as ${opened}` : `Resumed ${opened}`));
      });
    }
  };
  const warn = (text: string) => desk.notify({ level: 'warning', text });
  const drafts = throwaway ? undefined : new Drafts(ctx.host, warn);
  if (!throwaway) ui.keyboard.composer.history.store = new InputHistory(ctx, warn);
  if (desk.startsInVim) ui.keyboard.composer.useVim(true);
  process.on('exit', ui.close);
  const restoreConsole = patchConsole((_, text) => desk.notify({ level: 'info', text: text.trimEnd() }));

  function showHints() {
    const { agent, view } = conversation.current ?? {};
    if (isEnding || agent?.phase !== 'idle' || view?.count) return;
    for (const each of conversation.commands()) {
      try {
        const hint = each.hintAtStart?.();
        if (hint) desk.print(hintLine(hint));
      } catch (error) {
        desk.notify({ level: 'warning', text: `/${each.name}: ${messageOf(error)}` });
      }
    }
  }

  async function start() {
    for (const own of surfaceCommands(ctx, desk, conversation, leave)) ctx.commands.register(own);
    for (const own of screenCommands(ctx.host, desk, look)) ctx.commands.register(own);
    ui.keyboard.composer.offer(drafts?.read() ?? []);
    if (launch.draft?.length) ui.keyboard.composer.restore([launch.draft.join('\n')]);
    // The input box shows while the session opens, and what is typed meanwhile is kept.
    await ui.drawNow();
    for (const notice of notices) desk.notify(notice);
    await conversation.open(sessionId, (agent) => {
      const facts: string[] = [];
      agent.ctx.emit('agent/greeting', agent, facts);
      desk.transcript.begin(greeting(ctx.host, facts));
    });
    ui.screen.askForReports({ background: look.hasColour });
    if (!sessionId && !command && !prompt) setTimeout(showHints, HINT_DELAY_MS).unref();
    if (command) await conversation.submit(command, 'queue');
    if (prompt && !isEnding && !move) submit(prompt, 'queue');
    prompt = undefined;
  }

  try {
    start().catch((error: unknown) => {
      // The user has closed a question that the session cannot start without.
      if (codeOf(error) !== 'CANCELLED') fail(error);
      else desk.notify({ level: 'info', text: messageOf(error) });
      exit();
    });
    // Before anything that may hang or fail.
    await ended.finally(() => {
      isEnding = true;
      drafts?.replace(ui.keyboard.composer.unsent);
    });
    const { agent, view, since = 0 } = conversation.current ?? {};
    agent?.ctx.emit('agent/leaving', agent);
    conversation.interrupt();
    await Promise.race([conversation.idle(), sleep(WIND_DOWN_MS, undefined, { ref: false })]);
    if (agent && view?.title !== undefined)
      desk.print(farewell(view, Date.now() - since, throwaway ? undefined : agent.id));
    return move ?? 0;
  } finally {
    desk.ui = undefined;
    restoreConsole();
    await ui.finish();
    process.off('exit', ui.close);
  }
}
