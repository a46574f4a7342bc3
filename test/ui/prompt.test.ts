import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ALONE_MS, QUIET_MS } from '../../src/contracts/interact.ts';
import { Prompt } from '../../src/ui/input/prompt.ts';
import { answerText } from '../../src/ui/text/question.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const own = { id: 'own', label: 'own', input: 'Answer' };
const one = { title: 'One?', choices: [{ id: 'a', label: 'A' }, { id: 'b', label: 'B' }, own] };
const many = {
  title: 'Many?',
  choices: [...['x', 'y'].map((id) => ({ id, label: id, canTick: true })), own],
};

/** A step is a pause in milliseconds, a character, or a key's name. Gives what went to the input box too. */
function play(questions, steps, isEmpty = true) {
  const prompt = new Prompt(...questions);
  const passed = [];
  prompt.show();
  for (const step of steps) {
    if (typeof step === 'number') vi.advanceTimersByTime(step);
    else {
      const key = step.length === 1 ? { name: 'text', text: step } : { name: step };
      passed.push(...prompt.press(key, { isEmpty: isEmpty && passed.length === 0, isOnFirstRow: true }));
    }
  }
  return { prompt, passed: passed.map(({ name, text }) => text ?? name).join('') };
}

test.each([
  ['in order', [QUIET_MS, '1', ALONE_MS, '2', ALONE_MS, 'enter'], 'a', { id: 'y', ticked: ['y'] }],
  [
    'with boxes ticked quickly',
    [QUIET_MS, '1', ALONE_MS, '1', '2', ALONE_MS, 'enter'],
    'a',
    { id: 'x', ticked: ['x', 'y'] },
  ],
  [
    'backwards',
    ['up', 'right', 'down', ' ', 'down', ' ', 'enter', '2'],
    'b',
    { id: 'x', ticked: ['x', 'y'] },
  ],
  ['twice', ['up', '1', '1', 'left', '2', 'down', 'down', 'enter'], 'b', { id: 'x', ticked: ['x'] }],
  [
    'with own words',
    ['up', '1', '1', '2', '1', '3', 'z', 'enter'],
    'a',
    { id: 'own', text: 'z', ticked: ['y'] },
  ],
])('questions can be answered %s', (_, steps, first, second) => {
  const { prompt, passed } = play([one, many], steps);
  expect([prompt.isOpen, prompt.answers, passed]).toEqual([false, [{ id: first }, second], '']);
});

test.each([
  ['a word after the first answer', [QUIET_MS, '1', ALONE_MS, '2', 'x', 9000], true, '2x'],
  [
    'arrows, a space and Enter in a draft',
    [QUIET_MS, 'right', ' ', '1', 'enter', 9000],
    false,
    'right 1enter',
  ],
  ['a stray space and Enter', ['up', '1', ' ', 'enter', 9000], true, ''],
])('%s leaves them open', (_, steps, isEmpty, typed) => {
  const { prompt, passed } = play([one, many], steps, isEmpty);
  expect([prompt.isOpen, prompt.pages[1].answer, passed]).toEqual([true, undefined, typed]);
});

test('a field starts with its text, and keeps it past Esc', async () => {
  const question = { title: 'Key?', choices: [{ ...own, initial: 'sk-' }] };
  const { prompt } = play([question], ['up', '1', 'a', 'escape', 'up', '1', 'b']);
  expect(prompt.writing.field.text).toBe('sk-ab');
  prompt.press({ name: 'enter' });
  expect(await prompt.result).toEqual({ id: 'own', text: 'sk-ab' });
  expect(answerText(question, await prompt.result)).toBe('Key? own · "sk-ab"');
});

test('digits that turn out to start a message tick nothing, and all reach the draft', () => {
  const { prompt, passed } = play([many], [QUIET_MS, '1', '2', ' ', 'a', ALONE_MS]);
  expect([passed, prompt.page.ticked.size]).toEqual(['12 a', 0]);
});
