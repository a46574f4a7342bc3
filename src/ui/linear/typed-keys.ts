// Questions and pickers that take a typed answer and Enter, where nothing can show a moving selection.
import type { Choice, Question } from '../../contracts/interact.ts';
import { LineField } from '../input/editor.ts';
import type { Keyboard } from '../input/keyboard.ts';
import type { Key } from '../input/keys.ts';
import { PickerDialog } from '../input/picker.ts';
import { Prompt } from '../input/prompt.ts';

/** After these, the line is not one that was typed in answer. */
const DISARMING = ['enter', 'tab', 'paste', 'up', 'down', 'ctrl+p', 'ctrl+n', 'ctrl+r', 'ctrl+y'];
const PICKER_KEYS = ['escape', 'ctrl+c', 'up', 'down', 'pageup', 'pagedown'];

export const typedKey = ({ key }: Choice, index: number): string => key ?? String(index + 1);

export class TypedKeys {
  /** The line that is typed for a picker. */
  readonly field = new LineField('Choice');
  /** Something to tell the user, once. */
  reminder?: string;
  readonly #keyboard: Keyboard;
  /** The question that the draft was begun for. */
  #answering?: Question;

  constructor(keyboard: Keyboard) {
    this.#keyboard = keyboard;
  }

  /** A line can answer only if it starts in an empty box, after the question has shown and the keyboard has rested. */
  isFor({ question, isQuiet }: Prompt): boolean {
    return this.#answering === question || (isQuiet && this.#keyboard.composer.isEmpty);
  }

  press(key: Key, columns: number): void {
    const { dialog } = this.#keyboard;
    if (dialog instanceof Prompt && !dialog.writing) this.#inPrompt(dialog, key, columns);
    else if (dialog instanceof PickerDialog && !dialog.writing) this.#inPicker(dialog, key);
    else this.#keyboard.press(key, columns);
  }

  #inPrompt(prompt: Prompt, key: Key, columns: number): void {
    const isAnswer = this.isFor(prompt);
    this.#answering = isAnswer && !DISARMING.includes(key.name) ? prompt.question : undefined;
    if (key.name === 'enter' && isAnswer && this.#answer(prompt)) {
      this.#keyboard.composer.discard();
      this.#answering = prompt.question;
      return;
    }
    if (key.name === 'enter') this.reminder = 'That was no answer. The question is still waiting.';
    prompt.press({ name: 'none' });
    this.#keyboard.press(key, columns, { skipsDialog: true });
  }

  /** Says whether the draft names a choice, or several that can be ticked. */
  #answer(prompt: Prompt): boolean {
    const keys = prompt.choices.map(typedKey);
    const line = this.#keyboard.composer.message.trim().toLowerCase();
    const words = new Set(line.split(/[\s,]+/));
    const picked = prompt.choices.filter((_, index) => words.has(keys[index]?.toLowerCase() ?? ''));
    if (picked.length !== words.size || picked.filter(({ canTick }) => !canTick).length > 1) return false;
    if (picked.length > 1 && !prompt.canTick) return false;
    prompt.answerWith(picked);
    return true;
  }

  #inPicker(picker: PickerDialog, key: Key): void {
    const isAction = (name: string) => picker.actions.some((action) => action.key === name);
    if (key.name !== 'enter' && !PICKER_KEYS.includes(key.name) && !isAction(key.name)) {
      this.field.edit(key);
      return;
    }
    const line = this.field.text.trim();
    this.field.reset();
    const box = /^x ?(\d+)$/.exec(line)?.[1];
    if (key.name !== 'enter' || !line) picker.press(key);
    else if (/^\d+$/.test(line) && picker.page?.entries[Number(line) - 1]) picker.select(Number(line) - 1);
    else if (box && picker.canTick) picker.tick(Number(box) - 1);
    else if (picker.search) picker.searchFor(line);
    else if (isAction(line)) picker.press({ name: 'text', text: line });
    else this.reminder = 'That is not among the choices.';
  }
}
