import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { ALONE_MS, QUIET_MS } from '../../src/contracts/interact.ts';
import { Prompt } from '../../src/ui/input/prompt.ts';
import { openKeyboard as open } from '../support/keyboard.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

describe('the input box', () => {
  test.each([
    ['one two', ['ctrl+a', 'right', 'ctrl+k'], 'o|'],
    ['one a/b', ['ctrl+w', 'home', 'ctrl+y'], 'a/b|one '],
    ['one a/b', ['alt+backspace'], 'one a/|'],
    ['one two', ['alt+b', 'ctrl+u'], '|two'],
    ['one two', ['home', 'alt+f', 'ctrl+d'], 'one|two'],
    ['a👩‍👩‍👧e\u0301', ['left', 'backspace'], 'a|e\u0301'],
    ['ab', ['left', 'ctrl+j', 'shift+enter', 'up', 'up', 'end', 'ctrl+k'], 'a|\nb'],
    ['汉字汉\nabcd', ['up'], '汉字|汉\nabcd'],
    ['a line that wraps around twice', ['up'], 'a line that |wraps around twice'],
  ])('%j after %j is %j', (text, keys, expected) => {
    const box = open();
    box.paste(text);
    box.press(...keys);
    expect(box.draft()).toBe(expected);
  });

  test('Enter steers, Tab queues, and the history keeps the draft', () => {
    const box = open();
    box.type('one');
    box.press('enter', 'enter');
    box.type('two');
    box.press('tab');
    expect(box.submit.mock.calls).toEqual([
      ['one', 'steer'],
      ['two', 'queue'],
    ]);
    box.type('new');
    box.press('up', 'up', 'up');
    expect(box.draft()).toBe('one|');
    box.press('down', 'down');
    expect(box.draft()).toBe('new|');
  });

  test('a long paste folds, deletes as one character, and is sent whole', () => {
    const box = open();
    const log = '\x1b[31mline $& 1\r\n'.repeat(200);
    box.paste(log);
    box.paste('x'.repeat(1_000_000));
    expect(box.draft()).toBe('[paste 1: 200 lines][paste 2: 1000000 characters]|');
    box.press('backspace', 'enter');
    expect(box.submit.mock.calls).toEqual([[log.replaceAll('\r', ''), 'steer', '[paste 1: 200 lines]']]);
  });

  test('Esc interrupts, and returns waiting messages ahead of the draft', () => {
    const box = open({ waiting: ['one', 'two'], isWorking: true });
    box.type('three');
    box.press('escape');
    expect(box.draft()).toBe('one\ntwo\nthree|');
    expect(box.interrupt).toHaveBeenCalledOnce();
  });

  test('Ctrl+C clears the draft, which ↑ recovers; while working it never exits', () => {
    const box = open({ isWorking: true });
    box.type('keep');
    box.press('ctrl+c');
    expect(box.interrupt).not.toHaveBeenCalled();
    box.press('ctrl+c', 'ctrl+c', 'up');
    expect([box.draft(), box.exit.mock.calls.length, box.interrupt.mock.calls.length]).toEqual([
      'keep|',
      0,
      2,
    ]);
  });

  test('when idle, two quick Ctrl+C exit, and so does Ctrl+D without a draft', () => {
    const box = open();
    box.press('ctrl+c');
    vi.advanceTimersByTime(5000);
    box.press('ctrl+c');
    box.type('x');
    box.press('ctrl+d', 'backspace');
    expect(box.exit).not.toHaveBeenCalled();
    box.press('ctrl+c', 'ctrl+c', 'ctrl+d');
    expect(box.exit).toHaveBeenCalledTimes(2);
  });

  test('the menu filters by name, alias and description, and Esc only closes it', () => {
    const box = open();
    box.type('/sess');
    box.press('down', 'tab');
    expect(box.draft()).toBe('/resume |');
    box.press('ctrl+u');
    box.type('/cl');
    box.press('enter');
    box.type('/h');
    box.press('escape', 'enter');
    expect(box.submit.mock.calls.map(([text]) => text)).toEqual(['/new', '/h']);
    expect(box.interrupt).not.toHaveBeenCalled();
  });
});

describe('a question', () => {
  const choices = [
    { id: 'once', key: 'y', label: 'allow once' },
    { id: 'always', key: 'a', label: 'always' },
    { id: 'deny', label: 'deny' },
  ];
  function ask(box = open()) {
    const prompt = new Prompt({ title: 'Allow?', choices });
    box.keyboard.open(prompt);
    const answer = async () => (prompt.isOpen ? 'open' : (await prompt.result)?.id);
    return { ...box, answer, wait: (ms) => vi.advanceTimersByTime(ms) };
  }

  test('a lone key after a quiet moment answers, but not at once', async () => {
    const { type, press, wait, answer, submit } = ask();
    wait(QUIET_MS);
    type('y');
    press('enter');
    wait(ALONE_MS - 1);
    expect(await answer()).toBe('open');
    wait(1);
    expect(await answer()).toBe('once');
    expect(submit).not.toHaveBeenCalled();
  });

  test.each([
    ['a key just after it appears', ({ wait, type }) => (wait(QUIET_MS - 1), type('y')), 'y|'],
    ['a word that starts with a key', ({ wait, type }) => (wait(QUIET_MS), type('also')), 'also|'],
    ['a key after a pause in a draft', ({ wait, type }) => (type('ok'), wait(9000), type('a')), 'oka|'],
    [
      'a key right after sending',
      ({ wait, type, press }) => (type('x'), wait(9000), press('enter'), type('y')),
      'y|',
    ],
    ['a paste', ({ wait, paste }) => (wait(QUIET_MS), paste('y')), 'y|'],
    [
      'a key that is taken back',
      ({ wait, type, press }) => (wait(QUIET_MS), type('a'), press('backspace')),
      '|',
    ],
    ['a stray Enter', ({ wait, press }) => (wait(QUIET_MS), press('enter')), '|'],
    ['↑ and Enter, as for the last message', ({ press }) => press('up', 'enter'), '|'],
  ])('is not answered by %s', async (_, act, draft) => {
    const box = ask();
    act(box);
    box.wait(10_000);
    expect([await box.answer(), box.draft()]).toEqual(['open', draft]);
  });

  test('↑ from the first row skips both waits, and the draft survives', async () => {
    const box = ask();
    box.paste('one\ntwo');
    box.press('up');
    box.type('3');
    expect(await box.answer()).toBe('open');
    box.press('up');
    box.type('3');
    expect([await box.answer(), box.draft()]).toEqual(['deny', 'one3|\ntwo']);
  });

  test('arrows and Enter choose', async () => {
    const { wait, press, answer } = ask();
    wait(QUIET_MS);
    press('down', 'down', 'enter');
    expect(await answer()).toBe('always');
  });

  test('a second one has its own guard, however long it has waited', async () => {
    const first = ask();
    const second = ask(first);
    first.wait(9000);
    first.press('up');
    first.type('yy');
    first.wait(9000);
    expect([await first.answer(), await second.answer()]).toEqual(['once', 'open']);
  });

  test('Esc dismisses it and interrupts, also while a key is pending', async () => {
    const { wait, type, press, answer, interrupt } = ask();
    wait(QUIET_MS);
    type('y');
    press('escape');
    wait(9000);
    expect(await answer()).toBeUndefined();
    expect(interrupt).toHaveBeenCalledOnce();
  });
});
