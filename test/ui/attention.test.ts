import { expect, test } from 'vitest';
import { alertFor, Attention } from '../../src/ui/attention.ts';

const sent = (attention, steps) => steps.map(([activity, now]) => attention.update(activity, now));

test('only long work and a question notify, and each once', () => {
  const steps = [
    ['working', 0],
    ['idle', 20_000],
    ['working', 30_000],
    ['waiting', 31_000],
    ['waiting', 32_000],
    ['working', 33_000],
    ['idle', 50_001],
    ['idle', 90_000],
  ];
  expect(sent(new Attention('shop', 'bell'), steps)).toEqual(['', '', '', '\x07', '', '', '\x07', '']);
  expect(sent(new Attention('shop', 'off'), steps).join('')).toBe('');
  expect(sent(Object.assign(new Attention('shop', 'osc9'), { hasFocus: true }), steps).join('')).toBe('');
});

test("a folder's name cannot end the title's sequence", () => {
  expect(new Attention('a\x07b\x1b[2J', 'off').title).toBe('dsh · ab');
});

test('OSC 9 goes only to terminals that are known to show it', () => {
  const terminals = [
    { TERM: 'xterm-kitty' },
    { TERM_PROGRAM: 'iTerm.app' },
    { TERM: 'xterm' },
    { TERM: 'foot', TMUX: '1' },
    { TERM: 'dumb', TERM_PROGRAM: 'iTerm.app' },
  ];
  expect(terminals.map(alertFor)).toEqual(['osc9', 'osc9', 'bell', 'bell', 'bell']);
});
