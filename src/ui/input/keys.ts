// Gives each key one name, such as "ctrl+a" or "shift+enter", however the terminal encoded it.
import type { Key as InkKey } from 'ink';

/** `text` is what a key named "text" or "paste" inserts. */
export interface Key {
  name: string;
  text?: string;
  /** For Alt and a character: that character, in its own case. */
  character?: string;
}

const NAMES = {
  upArrow: 'up',
  downArrow: 'down',
  leftArrow: 'left',
  rightArrow: 'right',
  pageUp: 'pageup',
  pageDown: 'pagedown',
  home: 'home',
  end: 'end',
  return: 'enter',
  escape: 'escape',
  tab: 'tab',
  backspace: 'backspace',
  delete: 'delete',
} satisfies Partial<Record<keyof InkKey, string>>;
const CONTROLS: Record<string, string> = {
  '\r': 'enter',
  '\t': 'tab',
  '\x1b': 'escape',
  '\x7f': 'backspace',
};
// Ink passes on the sequences that it does not know, without their escape character.
const XTERM_KEY = /^\[27;(\d+);(\d+)~$/;
const UNKNOWN_SEQUENCE = /^\[[?<>]?\d[\d;:]*[a-z~]$/i;

const KITTY_KEY = /\x1b\[(\d+)(?::(\d*)(?::(\d+))?)?(;\d+)?u/g;
/** Kitty's codes for the keypad start at these: what it types, and where it moves without Num Lock. */
const KEYPAD = { typing: 57399, moving: 57417 };
const KEYPAD_TEXT = '0123456789./*-+\r=,';
const KEYPAD_MOVES = ['1D', '1C', '1A', '1B', '5~', '6~', '1H', '1F', '2~', '3~'];
/** Only an extended protocol tells these apart, and fingers do not. */
const SAME_KEYS: Record<string, string> = { 'ctrl+[': 'escape', 'ctrl+m': 'enter', 'ctrl+i': 'tab' };

/** Ink knows neither kitty's keypad nor its alternative codes, so they become the keys that they stand for. */
export const simplifyKeys = (input: string): string =>
  input.replace(KITTY_KEY, (_, code: string, shifted?: string, latin?: string, held: string = '') => {
    const [number, ending] = KEYPAD_MOVES[Number(code) - KEYPAD.moving] ?? '';
    if (number) return `\x1b[${number}${held || ';1'}${ending}`;
    const typed = KEYPAD_TEXT[Number(code) - KEYPAD.typing]?.charCodeAt(0);
    return `\x1b[${typed ?? ((Number(code) > 0x7f && latin) || shifted || code)}${held}u`;
  });

export const isCancel = ({ name }: Key): boolean => name === 'escape' || name === 'ctrl+c';

/** A key's name as help shows it, such as "Ctrl+R" or "Esc Esc". */
export const keyLabel = (name: string): string =>
  name.length === 1
    ? name
    : name.replaceAll('escape', 'esc').replace(/\b[a-z]/g, (first) => first.toUpperCase());

function named(base: string, { ctrl, meta, shift }: Pick<InkKey, 'ctrl' | 'meta' | 'shift'>): Key {
  if (base === 'escape') return { name: base };
  const hasShift = shift && (base === 'enter' || base === 'tab');
  const name = `${ctrl ? 'ctrl+' : ''}${meta ? 'alt+' : ''}${hasShift ? 'shift+' : ''}${base}`;
  return { name: SAME_KEYS[name] ?? name };
}

function keyOfRun(run: string): Key {
  if (run >= ' ' && run !== '\x7f') return { name: 'text', text: run };
  return { name: CONTROLS[run] ?? `ctrl+${String.fromCharCode(run.charCodeAt(0) + 0x40).toLowerCase()}` };
}

/**
 * One read may hold several keys. `isTypeahead` is for what was typed before dsh took over the terminal, which
 * has turned Enter into a line feed.
 */
export function keysOf(input: string, key: InkKey, isTypeahead = false): Key[] {
  const base = Object.entries(NAMES).find(([flag]) => key[flag as keyof typeof NAMES])?.[1];
  // Two quick presses of Esc read as Alt+Esc.
  if (base === 'escape' && key.meta) return [{ name: base }, { name: base }];
  if (base) return [named(base, key)];
  if (key.ctrl) return [named(input.toLowerCase(), key)];
  if (key.meta) return [{ ...named(input.toLowerCase(), key), character: input }];
  const [, modifiers, code] = XTERM_KEY.exec(input) ?? [];
  if (code) {
    const held = Number(modifiers) - 1;
    const character = String.fromCodePoint(Math.min(Number(code), 0x10ffff)).toWellFormed();
    if (held === 1 && !CONTROLS[character]) return [keyOfRun(character)];
    const flags = { shift: !!(held & 1), meta: !!(held & 2), ctrl: !!(held & 4) };
    return [named(CONTROLS[character] ?? character, flags)];
  }
  if (UNKNOWN_SEQUENCE.test(input)) return [];
  // Nobody types on after Enter within one read: this is a paste in a terminal that does not mark them.
  if (!isTypeahead && /\r./s.test(input)) return [{ name: 'paste', text: input }];
  const typed = isTypeahead ? input.replaceAll('\n', '\r') : input;
  return (typed.match(/[\0-\x1f\x7f]|[^\0-\x1f\x7f]+/g) ?? []).map(keyOfRun);
}
