// The `interact` service for a program in a person's place. It may answer late, wrongly or never.
import type { Card } from '../../../contracts/card.ts';
import type { Counterpart } from '../../../contracts/conversation.ts';
import {
  unattended,
  type Answer,
  type Interact,
  type Notice,
  type Question,
} from '../../../contracts/interact.ts';
import { isBody } from '../../../contracts/pager.ts';
import type { Renderer } from '../../../contracts/renderer.ts';
import { abortable } from '../../../util/abort.ts';
import { messageOf } from '../../../util/errors.ts';
import { isRecord } from '../../../util/json.ts';

const YES_OR_NO = [
  { id: 'yes', label: 'Yes' },
  { id: 'no', label: 'No' },
];
const FREE_TEXT = [{ id: 'text', label: 'Write an answer', input: 'Answer' }];

/** Only a plain yes allows. */
function answerFor(decision: unknown, { choices }: Question): Answer {
  if (decision === 'always') return { id: choices.some(({ id }) => id === decision) ? decision : 'once' };
  if (decision === 'once' || decision === 'deny') return { id: decision };
  if (isRecord(decision) && typeof decision.deny === 'string') return { id: 'message', text: decision.deny };
  throw new Error(`${JSON.stringify(decision)} is not "once", "always", "deny" or { "deny": message }.`);
}

function checked(answer: unknown, { choices }: Question): Answer | undefined {
  if (answer === undefined || answer === null) return undefined;
  const ids: unknown[] = choices.map(({ id }) => id);
  const { id, text = '', ticked = [] } = isRecord(answer) ? answer : {};
  if (
    typeof text === 'string' &&
    Array.isArray(ticked) &&
    ticked.concat(id).every((each) => ids.includes(each))
  )
    return answer as Answer;
  throw new Error(
    `${JSON.stringify(answer)} is not { id, text?, ticked? } with an id of: ${ids.join(', ')}.`,
  );
}

export class Relay {
  counterpart?: Counterpart;
  readonly renderers: Renderer[] = [];
  /** What a command has opened in the pager, which becomes its answer. */
  readonly paged: Card[] = [];
  readonly #unheard: Notice[] = [];

  connect(counterpart: Counterpart): void {
    this.counterpart = counterpart;
    for (const notice of this.#unheard.splice(0)) this.notify(notice);
  }

  interact(): Interact {
    const canAsk = () => Boolean(this.counterpart?.onApproval ?? this.counterpart?.onQuestion);
    return {
      ...unattended((notice) => this.notify(notice)),
      get canAsk() {
        return canAsk();
      },
      select: (question, signal) => this.#select(question, signal),
      confirm: async (title, signal) => {
        const answer = await this.#select({ title, choices: YES_OR_NO }, signal);
        return answer && answer.id === 'yes';
      },
      text: async (title, signal) => (await this.#select({ title, choices: FREE_TEXT }, signal))?.text,
      pager: (subject, body) => {
        if (isBody(body)) this.paged.push({ subject, body });
        return Promise.resolve();
      },
      renderer: (renderer) => {
        this.renderers.push(renderer);
        return () => Promise.resolve(void this.renderers.splice(this.renderers.indexOf(renderer) >>> 0, 1));
      },
    };
  }

  notify(notice: Notice): void {
    if (!this.counterpart) return void this.#unheard.push(notice);
    const tell = async () => await this.counterpart?.onNotice?.(notice);
    // This is where its failure would be reported.
    tell().catch(() => undefined);
  }

  async #select(question: Question, signal = new AbortController().signal): Promise<Answer | undefined> {
    if (signal.aborted) return undefined;
    try {
      return await abortable(this.#ask(question, signal), signal);
    } catch (error) {
      if (signal.reason !== undefined) return undefined;
      const text = `"${question.title}" got no valid answer: ${messageOf(error)}`;
      this.notify({ level: 'warning', text });
      return undefined;
    }
  }

  async #ask(question: Question, signal: AbortSignal): Promise<Answer | undefined> {
    const { call } = question;
    if (!call) return checked(await this.counterpart?.onQuestion?.(question, signal), question);
    if (!this.counterpart?.onApproval) return { id: 'deny' };
    const choices = question.choices.filter(({ input }) => input === undefined);
    return answerFor(await this.counterpart.onApproval({ ...question, call, choices }, signal), question);
  }
}
