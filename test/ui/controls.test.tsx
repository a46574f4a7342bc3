import { cleanup, render } from 'ink-testing-library';
import { afterEach, expect, test, vi } from 'vitest';
import { arrange, Controls } from '../../src/ui/components/controls.tsx';
import { Keyboard } from '../../src/ui/input/keyboard.ts';
import { keysOf } from '../../src/ui/input/keys.ts';
import { PickerDialog } from '../../src/ui/input/picker.ts';
import { Prompt } from '../../src/ui/input/prompt.ts';
import { viewFold } from '../../src/view/fold.ts';
import { KEYS } from '../support/terminal.ts';
import { penOf, unstyled } from './pens.ts';

afterEach(cleanup);

/** The controls with a real keyboard behind them. `█` stands where the cursor would be. */
function mount(state = {}, { columns = 80, rows = 23 } = {}) {
  const submit = vi.fn();
  const commands = () => [
    { name: 'help', description: 'Keys' },
    { name: 'resume', usage: '[id]', description: 'Go on' },
  ];
  const keyboard = new Keyboard({ submit, commands, takeWaiting: () => [] }, () => ink.rerender(tree()));
  const press = (key) => keyboard.press(key, columns);
  const tree = () => (
    <Controls
      {...arrange({ waiting: [], status: [], ...state }, keyboard, penOf(columns), rows)}
      onInput={(input, key) => keysOf(input, key).forEach(press)}
      onPaste={(text) => press({ name: 'paste', text })}
    />
  );
  const ink = render(tree());
  const frame = () => unstyled(ink.lastFrame().replace('\x1b[8m', '█')).replace(/ +$/gm, '').trimEnd();
  async function type(...inputs) {
    for (const input of inputs) {
      ink.stdin.write(input);
      await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
    }
  }
  return { keyboard, submit, frame, type };
}

test('an idle box has a placeholder, and a draft wraps by cells with the cursor at its caret', async () => {
  const { frame, type } = mount({}, { columns: 13 });
  expect(frame()).toBe('› █Describe …');
  await type('한국어 입력입니다', KEYS.left);
  expect(frame()).toBe('› 한국어\n  입력입니█다');
});

test.each([
  ['Ctrl+J', '\n'],
  ['Alt+Enter', '\x1b\r'],
  ["kitty's Shift+Enter", '\x1b[13;2u'],
  ["kitty's Ctrl+J", '\x1b[106;5u'],
  ["xterm's Shift+Enter", '\x1b[27;2;13~'],
])('%s starts a new line', async (_, bytes) => {
  const { type, submit } = mount();
  await type('a', bytes, '\x1b[?1u', 'b\r');
  expect(submit.mock.calls).toEqual([['a\nb', 'steer']]);
});

test('a paste never sends, even where the terminal does not mark it', async () => {
  const { type, frame, submit } = mount();
  await type(KEYS.paste('a\r'), 'b\rc\r');
  expect(frame()).toBe('› a\n  b\n  c\n  █');
  expect(submit).not.toHaveBeenCalled();
});

test('a tall draft scrolls with its caret', async () => {
  const { type, frame } = mount({}, { rows: 8 });
  await type(KEYS.paste('1\n2\n3\n4\n5\n6\n7\n8'));
  expect(frame()).toBe('⋮ 5\n  6\n  7\n  8█');
});

test('the menu takes the place of the status line', async () => {
  const { type, frame } = mount({ status: [{ text: 'model', order: 0 }] });
  await type('/', KEYS.down);
  expect(frame()).toBe('› /█\n  /help          Keys\n▸ /resume [id]   Go on');
});

test.each([
  [80, 'v4-pro · workspace-write · ctx 12% · cache 94%'],
  [40, 'v4-pro · workspace-write · ctx 12%'],
  [30, 'workspace-write · ctx 12%'],
  [10, 'workspace…'],
])('the status line in %i columns is %j', (columns, expected) => {
  const status = [
    { text: 'cache 94%', order: 60 },
    { text: 'workspace-write', order: 10, essential: true },
    { text: 'v4-pro', order: 0 },
    { text: 'ctx 12%', order: 50, essential: true },
  ];
  expect(mount({ status }, { columns }).frame().split('\n').at(-1)).toBe(expected);
});

test('while working, the pinned list, waiting messages and keys show', () => {
  const items = ['done', 'active', 'pending'].map((state) => ({ text: `is ${state}`, state }));
  const view = {
    ...viewFold.init(),
    lastEventAt: Date.now(),
    turn: { startedAt: Date.now() },
    pinned: new Map([['Todo', items]]),
  };
  const { frame } = mount({ view, waiting: [{ queue: 'next-step', text: 'keep\ncents' }] });
  expect(frame().replace(/\d+s/, '0s')).toBe(`  Todo 1/3  [x] is done
            [>] is active
            [ ] is pending

  next step  › keep cents

Working 0s · Esc interrupt · Enter steer · Tab queue · ↑ edit waiting
› █`);
});

test('a choice opens a field, where a paste does not submit and control keys type nothing', async () => {
  const { keyboard, type, frame } = mount();
  const prompt = new Prompt({
    title: 'Allow?',
    choices: [{ id: 'no', key: 'm', label: 'deny', detail: 'for now', input: 'Why' }],
  });
  keyboard.open(prompt);
  await type('draft');
  expect(frame()).toBe('  m  deny   for now\n\n  Your keys go to the draft. ↑ moves here.\n› draft█');
  await type(KEYS.up, 'm', 'no', KEYS.ctrl('q'), KEYS.paste(' new\rdeps\r'), KEYS.backspace);
  expect(frame()).toContain('Why: no new deps█\n  Enter send · Esc back\n› draft');
  await type(KEYS.enter);
  expect(await prompt.result).toEqual({ id: 'no', text: 'no new deps' });
});

test.each([
  [true, 'Esc interrupt'],
  [false, 'Esc cancel'],
])('where work in the background is %j, a question offers %s', async (isHeld, hint) => {
  const { keyboard, type, frame } = mount({ isHeld });
  keyboard.open(new Prompt({ title: 'One?', choices: [{ id: 'a', label: 'A' }] }));
  await type(KEYS.up);
  expect(frame()).toContain(`${hint}\n`);
});

test('a picker searches, scrolls and picks', async () => {
  const { keyboard, type, frame } = mount({}, { rows: 11 });
  const all = ['Fix cart', 'Coupons', 'Fix tax', 'Fix docs'].map((label) => ({
    id: label,
    label,
    details: ['2h ago'],
  }));
  const picker = new PickerDialog({
    hasSearch: true,
    list: ({ text }) => ({ title: 'Resume', entries: all.filter(({ label }) => label.includes(text)) }),
    actions: [{ key: 'enter', label: 'resume' }],
  });
  keyboard.open(picker);
  await type('Fix', KEYS.down, KEYS.down);
  expect(frame()).toContain('Resume · 3 of 3\nSearch: Fix█\n\n  Fix tax    2h ago\n▸ Fix docs   2h ago');
  await type(KEYS.enter);
  expect(await picker.result).toMatchObject({ key: 'enter', id: 'Fix docs' });
});
