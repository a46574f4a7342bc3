// The controls where nothing is redrawn. Whatever the live region would show is said once, when it changes.
import { messageOf } from '../../util/errors.ts';
import { plural } from '../../util/text.ts';
import { dotted } from '../../view/figures.ts';
import { bodyLines } from '../../view/bodies.ts';
import { inert, oneLine } from '../../view/inert.ts';
import { glyphs, manner, own } from '../../view/wording.ts';
import { hintOf, type SessionState } from '../hint.ts';
import { EntryDialog } from '../input/entry.ts';
import type { Keyboard } from '../input/keyboard.ts';
import { keyLabel, type Key } from '../input/keys.ts';
import { PickerDialog } from '../input/picker.ts';
import { Prompt } from '../input/prompt.ts';
import type { Output } from '../screen.ts';
import { highlighted } from '../text/list.ts';
import { choiceText, renderQuestion } from '../text/question.ts';
import { rowsOf, type Pen } from '../text/rows.ts';
import type { Transcript } from '../transcript.ts';
import { Teletype, type TypedLine } from './teletype.ts';
import { typedKey, TypedKeys } from './typed-keys.ts';

/** Texts by topic. Each is said when it differs from what was last said on that topic. */
type Topics = Record<string, readonly (string | false | undefined)[]>;

const LISTED = 20;

async function promptTopics(
  { question, choices, canTick }: Prompt,
  isAtWork: boolean,
  pen: Pen,
): Promise<Topics> {
  const rows = choices.map((choice, index) => {
    const { label, detail } = choiceText(choice);
    return `  ${oneLine(typedKey(choice, index))}: ${[label, detail].filter(Boolean).join(', ')}`;
  });
  const how = canTick ? 'Type one key or several, and Enter.' : 'Type a key, and Enter.';
  return {
    question: [
      '',
      ...(await renderQuestion(question, pen)),
      ...rows,
      own(`${how} ${isAtWork ? 'Esc interrupts.' : 'Esc cancels.'}`),
    ],
  };
}

function pickerTopics(picker: PickerDialog, pen: Pen): Topics {
  const { page, entry, selected, preview, actions, search, canTick, problem } = picker;
  if (!page) return {};
  const entries = page.entries.map(({ label, details = [] }, index) => {
    const cells = [highlighted(label, pen), ...details.map((detail) => own(oneLine(detail)))];
    return `${index + 1}: ${cells.filter(Boolean).join(', ')}`;
  });
  const hidden = (page.total ?? entries.length) - LISTED;
  const rows = (preview?.rows ?? []).map(({ label, text, isTicked }, index) => {
    const box = isTicked === undefined ? '' : `x${index + 1} (${own(isTicked ? 'ticked' : 'not ticked')}) `;
    return `  ${box}${own(oneLine(label))}: ${highlighted(typeof text === 'string' ? own(text) : text, pen)}`;
  });
  const keys = dotted(
    'A number and Enter selects',
    search && 'Other text searches',
    canTick && 'x and a number ticks',
    ...actions.map(({ key, label }) => `${keyLabel(key)} ${own(oneLine(label))}`),
    'Esc close',
  );
  return {
    list: [
      '',
      own(oneLine(page.title)),
      ...entries.slice(0, LISTED).map((row) => `  ${row}`),
      hidden > 0 && own(`  … ${hidden} more`),
      page.note && own(inert(page.note)),
    ],
    keys: [own(keys)],
    selected: [entry && `${own('Selected:')} ${entries[selected] ?? ''}`],
    preview: [...rows, ...(preview?.notes ?? []).map((note) => `  ${own(inert(note))}`)],
    problem: [problem && own(inert(problem))],
  };
}

function entryTopics({ entry: { title, note }, problem, checking }: EntryDialog): Topics {
  return {
    entry: ['', own(oneLine(title)), note && own(inert(note))],
    problem: [checking ? own('Checking…') : problem && own(inert(problem))],
  };
}

export class Linear {
  readonly #keyboard: Keyboard;
  readonly #transcript: Transcript;
  readonly #keys: TypedKeys;
  readonly #teletype: Teletype;
  #said: Record<string, string> = {};
  #dialog?: unknown;

  constructor(output: Output, keyboard: Keyboard, transcript: Transcript) {
    this.#keyboard = keyboard;
    this.#transcript = transcript;
    this.#keys = new TypedKeys(keyboard);
    this.#teletype = new Teletype(output);
  }

  press(key: Key, columns: number): void {
    const { composer } = this.#keyboard;
    const [line, { text }] = [this.#line(false), composer.draft];
    this.#keys.press(key, columns);
    const wasSent = (key.name === 'enter' || key.name === 'tab') && text !== '' && composer.isEmpty;
    if (wasSent) this.#transcript.typed.push(text);
    if (!wasSent && key.name !== 'enter') return;
    this.#teletype.print([], line);
    this.#teletype.keepLine();
  }

  /** Leaves the cursor at the start of an empty row. */
  pause(): void {
    this.#teletype.keepLine();
    this.#teletype.print([]);
  }

  async draw(state: SessionState, pen: Pen): Promise<void> {
    const history = await this.#transcript.settle(pen);
    const { length: waiting } = state.waiting;
    // A message that has waited enters the history where the model receives it.
    if (waiting > 0) this.#transcript.typed.length = 0;
    const { dialog, composer } = this.#keyboard;
    const { view, isHeld } = state;
    const isAtWork = view?.turn !== undefined || isHeld === true;
    const isBusy = isAtWork || state.command !== undefined;
    const topics: Topics = {
      pinned: [...(view?.pinned.values() ?? [])].flatMap((items) =>
        rowsOf(bodyLines({ kind: 'list', items: [...items] }, 'whole'), pen),
      ),
      activity: [isAtWork && own('Working. Esc interrupts.')],
      waiting: [waiting > 0 && `${own('Waiting:')} ${own(plural(waiting, 'message'))}`],
      match: [composer.isSearching && composer.menu?.entries[composer.menu.selected]?.label],
      help: [composer.isAskingForHelp && own('/help has them all')],
      // While work goes on, the hint has a clock in it.
      hint: [!isBusy && own(hintOf(state, this.#keyboard, Date.now()) ?? '')],
    };
    const ofDialog = await this.#dialogTopics(isAtWork, pen);
    // The next question may read exactly like the last.
    const subject = dialog instanceof Prompt ? dialog.question : dialog;
    if (subject !== this.#dialog) for (const topic of Object.keys(ofDialog)) this.#said[topic] = '';
    this.#dialog = subject;
    const { reminder } = this.#keys;
    this.#keys.reminder = undefined;
    const news = [...this.#news({ ...topics, ...ofDialog }), ...(reminder ? [own(reminder)] : [])];
    this.#teletype.print([...history, ...news], this.#line(isBusy));
    if (dialog instanceof Prompt) dialog.show();
  }

  async #dialogTopics(isAtWork: boolean, pen: Pen): Promise<Topics> {
    const { dialog } = this.#keyboard;
    if (dialog instanceof PickerDialog) return pickerTopics(dialog, pen);
    if (dialog instanceof EntryDialog) return entryTopics(dialog);
    if (!(dialog instanceof Prompt)) return {};
    return promptTopics(dialog, isAtWork, pen).catch((error: unknown) => {
      // Nobody can agree to what they have not seen.
      dialog.close();
      return { problem: [own(`Cannot show a question: ${oneLine(messageOf(error))}`)] };
    });
  }

  #news(topics: Topics): string[] {
    const before = this.#said;
    this.#said = {};
    return Object.entries(topics).flatMap(([topic, rows]) => {
      const text = (this.#said[topic] = rows.filter((row) => typeof row === 'string').join('\n'));
      return text && text !== before[topic] ? text : [];
    });
  }

  #line(isBusy: boolean): TypedLine | undefined {
    const { dialog, composer } = this.#keyboard;
    const labelled = (label: string, draft = composer.draft) => ({
      ...draft,
      label: `${own(oneLine(label))}: `,
    });
    if (dialog instanceof EntryDialog) {
      const { entry, field } = dialog;
      const text = entry.isSecret ? glyphs('•').repeat(field.text.length) : field.text;
      return dialog.checking ? undefined : labelled(entry.label, { ...field.draft, text });
    }
    const field = dialog?.writing?.field ?? (dialog instanceof PickerDialog && this.#keys.field);
    if (field) return labelled(field.label, field.draft);
    if (dialog instanceof Prompt && this.#keys.isFor(dialog)) return labelled('Choice');
    if (composer.isSearching) return labelled('Search history');
    if ((isBusy || dialog) && composer.isEmpty) return undefined;
    return manner.isSpoken ? labelled('You') : { ...composer.draft, label: glyphs('› ') };
  }
}
