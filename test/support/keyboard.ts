// The real keyboard and input box, with nothing behind them.
import { vi } from 'vitest';
import { Keyboard } from '../../src/ui/input/keyboard.ts';

const COMMANDS = [
  { name: 'help', description: 'Keys' },
  { name: 'new', aliases: ['clear'], description: 'Start a session' },
  { name: 'resume', description: 'Continue a session' },
];

/** `draft()` has a `|` at the caret. */
export function openKeyboard({ waiting = [], isWorking = false, suggest, columns = 20 } = {}) {
  const actions = {
    commands: () => COMMANDS,
    suggest,
    submit: vi.fn(),
    interrupt: vi.fn(() => isWorking),
    takeWaiting: () => waiting.splice(0),
    hurry: vi.fn(),
    exit: vi.fn(),
  };
  const keyboard = new Keyboard(actions, () => keyboard.dialog?.show?.());
  const press = (...names) => names.forEach((name) => keyboard.press({ name }, columns));
  const type = (text) => [...text].forEach((each) => keyboard.press({ name: 'text', text: each }, columns));
  const paste = (text) => keyboard.press({ name: 'paste', text }, columns);
  const draft = ({ text, caret } = keyboard.composer.draft) => `${text.slice(0, caret)}|${text.slice(caret)}`;
  return { ...actions, keyboard, composer: keyboard.composer, press, type, paste, draft };
}
