// Where plugins leave things for the user. What comes before the UI is up waits here, except questions.
import type { Answer, Interact, Notice, Question, StatusItem } from '../../../contracts/interact.ts';
import type { Pageable } from '../../../contracts/pager.ts';
import type { Renderer } from '../../../contracts/renderer.ts';
import type { Context } from '../../../kernel/index.ts';
import type { Dialog } from '../../../ui/input/dialog.ts';
import { EntryDialog } from '../../../ui/input/entry.ts';
import { PickerDialog } from '../../../ui/input/picker.ts';
import { Prompt } from '../../../ui/input/prompt.ts';
import type { TerminalUi } from '../../../ui/terminal-ui.ts';
import { answerText } from '../../../ui/text/question.ts';
import { Transcript, type Entry } from '../../../ui/transcript.ts';
import { messageOf } from '../../../util/errors.ts';
import { viewFoldWith } from '../../../view/fold.ts';
import { oneLine } from '../../../view/inert.ts';
import type { Conversation } from './conversation.ts';

export interface Stage {
  ctx: Context;
  ui: TerminalUi;
  conversation: Conversation;
}

const YES_OR_NO = [
  { id: 'yes', key: 'y', label: 'yes' },
  { id: 'no', key: 'n', label: 'no' },
];
// The field opens by a key like any other choice, so that it cannot catch what is typed for the input box.
const WRITE = [{ id: 'text', key: 'a', label: 'write an answer', input: 'Answer' }];

export class Desk {
  readonly transcript = new Transcript();
  readonly status = new Map<string, StatusItem>();
  readonly #renderers: Renderer[] = [];
  readonly fold = viewFoldWith(this.#renderers);
  /** Set while the UI runs. */
  stage?: Stage;
  #held?: Notice[];

  redraw(): void {
    this.stage?.ui.redraw();
  }

  print(entry: Entry): void {
    this.transcript.add(entry);
    this.redraw();
  }

  notify({ isKept, ...notice }: Notice): void {
    const current = this.stage?.conversation.current;
    if (isKept && current?.view.turn) current.agent.session.append('transcript/notice', notice);
    else if (this.#held) this.#held.push(notice);
    else this.print({ kind: 'notice', ...notice });
  }

  /** Keeps notices back until `work` is over, so that what it prints does not push them out of sight. */
  async holdingNotices(work: () => Promise<void>): Promise<void> {
    const held: Notice[] = (this.#held = []);
    try {
      await work();
    } finally {
      this.#held = undefined;
      for (const notice of held) this.notify(notice);
    }
  }

  ask<Result>(dialog: Dialog<Result>, signal?: AbortSignal): Promise<Result | undefined> {
    if (!this.stage || signal?.aborted) dialog.close();
    else this.stage.ui.keyboard.open(dialog);
    dialog.closeOn(signal);
    return dialog.result;
  }

  async edit(text: string): Promise<string | undefined> {
    const { runEditor } = await import('./editor.ts');
    const { stage } = this;
    try {
      return await stage?.ui.suspend(() => runEditor(stage.ctx.host, text));
    } catch (error) {
      this.notify({ level: 'error', text: messageOf(error) });
      return undefined;
    }
  }

  async page(title: string, content: Pageable, signal?: AbortSignal): Promise<void> {
    await (await import('./paging.ts')).page(this, title, content, signal);
  }

  interactFor(caller: Context): Interact {
    const canAsk = () => this.stage !== undefined;
    return {
      get canAsk() {
        return canAsk();
      },
      select: (question, signal) => this.#select(question, signal),
      selectEach: async ([first, ...others], signal) => {
        const prompt = first && new Prompt(first, ...others);
        return prompt ? (await this.ask(prompt, signal)) && prompt.answers : [];
      },
      confirm: async (title, signal) => {
        const answer = await this.#select({ title, choices: YES_OR_NO }, signal);
        return answer && answer.id === 'yes';
      },
      text: async (title, signal) => (await this.#select({ title, choices: WRITE }, signal))?.text,
      pick: (picker, signal) => this.ask(new PickerDialog(picker), signal),
      enter: (entry, signal) => this.ask(new EntryDialog(entry), signal),
      edit: (text) => this.edit(text),
      copy: async (text) => (await import('./copy.ts')).copy(this.stage?.ctx.host, text),
      draft: (text, { atCaret } = {}) => {
        const composer = this.stage?.ui.keyboard.composer;
        if (atCaret) composer?.insertWord(text);
        else composer?.restore([text]);
      },
      openSession: async (id, options) => this.stage?.conversation.switchTo(id, options?.fork),
      pager: (title, content, signal) => this.page(title, content, signal),
      renderer: (renderer) => this.#addRenderer(caller, renderer),
      notify: (notice) => this.notify(notice),
      status: (id, item) => this.#setStatus(caller, id, { ...item, text: oneLine(item.text) }),
    };
  }

  async #select(question: Question, signal?: AbortSignal): Promise<Answer | undefined> {
    const answer = await this.ask(new Prompt(question), signal);
    const text = answer && answerText(question, answer);
    // What the user wrote may be meant for the asker alone.
    if (text) this.notify({ level: 'info', text, isKept: answer.text === undefined });
    return answer;
  }

  #addRenderer(caller: Context, renderer: Renderer) {
    return caller.effect(() => {
      this.#renderers.push(renderer);
      return () => void this.#renderers.splice(this.#renderers.indexOf(renderer), 1);
    });
  }

  #setStatus(caller: Context, id: string, item: StatusItem) {
    return caller.effect(() => {
      this.status.set(id, item);
      this.redraw();
      return () => {
        if (this.status.get(id) === item) this.status.delete(id);
        this.redraw();
      };
    });
  }
}
