// One question or several, guarded against keystrokes that were meant for the input box.
import { ALONE_MS, QUIET_MS, type Answer, type Choice, type Question } from '../../contracts/interact.ts';
import { dotted } from '../../view/figures.ts';
import { Dialog, type DraftState } from './dialog.ts';
import { LineField } from './editor.ts';
import type { Key } from './keys.ts';

const TURNS: Record<string, number> = { left: -1, right: 1 };

/** A question with what the user has done to it, which lasts while they look at another. */
interface Page {
  question: Question;
  ticked: Set<Choice>;
  fields: Map<Choice, LineField>;
  answer?: Answer;
}

function pageOf(question: Question, index: number, { length }: readonly Question[]): Page {
  const choices = question.choices.map((choice, place) => ({
    ...choice,
    key: choice.key ?? (place < 9 ? String(place + 1) : undefined),
  }));
  const tag = dotted(question.tag, length > 1 && `question ${index + 1} of ${length}`);
  return { question: { ...question, tag, choices }, ticked: new Set(), fields: new Map() };
}

/** Its result is the answer that was given last. */
export class Prompt extends Dialog<Answer, Choice> {
  readonly pages: readonly Page[];
  page: Page;
  isQuiet = false;
  /** The user came here with an arrow key, so keys are meant for the prompt. */
  hasFocus = false;
  #selected?: number;
  /** Picked by their keys, which may yet turn out to start a word. Only choices with boxes come in numbers. */
  #pending: Choice[] = [];
  #timer?: NodeJS.Timeout;

  constructor(...questions: [Question, ...Question[]]) {
    super();
    this.page = pageOf(questions[0], 0, questions);
    this.pages = [this.page, ...questions.map(pageOf).slice(1)];
  }

  get question(): Question {
    return this.page.question;
  }

  /** Those of the first nine without a key of their own have their number. */
  get choices(): readonly Choice[] {
    return this.question.choices;
  }

  get canTick(): boolean {
    return this.choices.some(({ canTick }) => canTick);
  }

  get answers(): Answer[] {
    return this.pages.flatMap(({ answer }) => answer ?? []);
  }

  /** The choice that is marked. */
  get current(): Choice | undefined {
    return this.#pending.at(-1) ?? this.writing?.purpose ?? this.choices[this.#selected ?? -1];
  }

  /** Called each time it is drawn. */
  show(): void {
    if (!this.#timer) this.#awaitQuiet();
  }

  protected take(key: Key, draft: DraftState): Key[] {
    const isReady = this.isQuiet && draft.isEmpty;
    const choice = key.name === 'text' ? this.choices.find(({ key: own }) => own === key.text) : undefined;
    if (this.#pending.length > 0) return this.#pressWhilePending(key, choice);
    const turn = this.pages.length > 1 && TURNS[key.name];
    if (turn && (isReady || this.hasFocus)) this.#turnTo(this.pages[this.pages.indexOf(this.page) + turn]);
    else if (this.hasFocus) return this.#pressWithFocus(key, choice);
    else if (key.name === 'up' && draft.isOnFirstRow) this.hasFocus = true;
    else if ((key.name === 'down' || this.#isTick(key)) && isReady)
      [this.hasFocus, this.#selected] = [true, 0];
    else if (choice && isReady) this.#pickSoon(choice);
    else return this.#leave(key);
    return [];
  }

  /** For an answer that was typed out and entered, and so needs no guard. At most one choice has no box. */
  answerWith(choices: readonly Choice[]): void {
    this.page.ticked = new Set(choices.filter(({ canTick }) => canTick));
    this.#confirm(choices.find(({ canTick }) => !canTick) ?? choices[0]);
  }

  override close(answer?: Answer): void {
    clearTimeout(this.#timer);
    super.close(answer);
  }

  #isTick({ name, text }: Key): boolean {
    return name === 'text' && text === ' ' && this.canTick;
  }

  #pickSoon(choice: Choice): void {
    this.#pending.push(choice);
    this.#after(ALONE_MS, () => this.#pending.splice(0).forEach((each) => this.#pick(each)));
  }

  #pressWhilePending(key: Key, choice?: Choice): Key[] {
    const pending = this.#pending;
    // Many people press Enter after "y". That neither hurries the answer nor sends a letter to the model.
    if (key.name === 'enter') return [];
    if (choice?.canTick && pending.every(({ canTick }) => canTick)) {
      this.#pickSoon(choice);
      return [];
    }
    const typed = key.text === undefined ? [] : pending.map(({ key: text }) => ({ name: 'text', text }));
    return this.#leave(...typed, key);
  }

  #pressWithFocus(key: Key, choice?: Choice): Key[] {
    const { length } = this.choices;
    const { current } = this;
    if (choice) this.#pick(choice);
    else if (key.name === 'enter') this.#confirm(current);
    else if (this.#isTick(key)) {
      if (current?.canTick) this.#pick(current);
    } else if (key.name === 'up') this.#selected = Math.max(0, (this.#selected ?? length) - 1);
    else if (key.name === 'down' && this.#selected === length - 1) this.#leave();
    else if (key.name === 'down') this.#selected = (this.#selected ?? -1) + 1;
    else return this.#leave(key);
    return [];
  }

  /** On a choice with a box, Enter means all that are ticked, or else that one. */
  #confirm(current?: Choice): void {
    const { ticked } = this.page;
    if (!current) return;
    if (current.canTick) {
      if (ticked.size === 0) ticked.add(current);
      this.#answer({ id: (this.choices.find((choice) => ticked.has(choice)) ?? current).id });
    } else this.#pick(current);
  }

  #pick(choice: Choice): void {
    const { ticked, fields } = this.page;
    if (choice.canTick) {
      if (!ticked.delete(choice)) ticked.add(choice);
      [this.hasFocus, this.#selected] = [true, this.choices.indexOf(choice)];
    } else if (choice.input === undefined) this.#answer({ id: choice.id });
    else {
      const field = fields.get(choice) ?? new LineField(choice.input, choice.initial);
      const onEnd = (text?: string) =>
        text === undefined ? this.#leave() : this.#answer({ id: choice.id, text: text.trimEnd() });
      fields.set(choice, field);
      this.writing = { purpose: choice, field, onEnd };
    }
  }

  #answer(answer: Answer): void {
    const { page, pages } = this;
    const ticked = this.choices.filter((choice) => page.ticked.has(choice)).map(({ id }) => id);
    page.answer = this.canTick ? { ...answer, ticked } : answer;
    const next = [...pages.slice(pages.indexOf(page)), ...pages].find((each) => !each.answer);
    if (next) this.#turnTo(next);
    else this.close(page.answer);
  }

  #turnTo(page?: Page): void {
    if (!page) return;
    this.page = page;
    this.#selected = undefined;
  }

  /** Gives the keyboard, and `keys`, back to the input box. */
  #leave(...keys: Key[]): Key[] {
    this.hasFocus = false;
    this.#selected = undefined;
    this.#pending = [];
    this.#awaitQuiet();
    return keys;
  }

  #awaitQuiet(): void {
    this.isQuiet = false;
    this.#after(QUIET_MS, () => (this.isQuiet = true));
  }

  #after(ms: number, change: () => unknown): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      change();
      this.onChange();
    }, ms);
  }
}
