// Vim's normal mode, on top of the editor. In insert mode readline's keys go on working.
import { graphemes } from '../text/graphemes.ts';
import {
  aroundMarks,
  back,
  forward,
  isSpace,
  lineEnd,
  lineStart,
  outsideMark,
  PASTE_MARK,
  skip,
  splice,
  type Draft,
  type Motion,
} from './draft.ts';
import type { Editor } from './editor.ts';
import type { Key } from './keys.ts';
import {
  find,
  firstNonBlank,
  linesDown,
  objectAt,
  targetOf,
  type Range,
  type Target,
} from './vim-motions.ts';

interface VimCommand {
  /** 0 if none was typed. */
  count: number;
  operator?: string;
  key: string;
}

const COMMAND = /^([1-9]\d*)?(?:([dcy]|g[uU~])([1-9]\d*)?)?(.*)$/su;
const MOST = { count: 9999, repeatedLength: 100_000 };
const SHORT_FORMS: Record<string, [operator: string, key: string]> = {
  x: ['d', 'l'],
  X: ['d', 'h'],
  D: ['d', '$'],
  s: ['c', 'l'],
  S: ['c', 'c'],
  C: ['c', '$'],
  Y: ['y', 'y'],
};
const KEY_NAMES: Record<string, string> = { left: 'h', backspace: 'h', right: 'l', delete: 'x' };
const INSERT_AT: Record<string, Motion> = {
  i: ({ caret }) => caret,
  a: (draft) => Math.min(forward(draft), lineEnd(draft)),
  I: firstNonBlank,
  A: lineEnd,
  O: lineStart,
  o: lineEnd,
};

const swapCase = (text: string) =>
  text.replace(/./gu, (letter) =>
    letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase(),
  );
const RECASE: Record<string, (text: string) => string> = {
  gu: (text) => text.toLowerCase(),
  gU: (text) => text.toUpperCase(),
  'g~': swapCase,
};

/** A slip of the hand must not fill the memory, so a count multiplies only short text, and no paste. */
const timesFor = (text: string, count: number) =>
  text.length * count > MOST.repeatedLength || text.search(PASTE_MARK) >= 0 ? 1 : count;

/** Gives `undefined` while more keys are needed. */
function parse(typed: string): VimCommand | undefined {
  const [, first, operator, second, key = ''] = COMMAND.exec(typed) ?? [];
  if (key === '' || (operator ? /^[fFtTgia]$/ : /^[fFtTgr]$/).test(key)) return undefined;
  const count = (first ?? second) ? Math.min(MOST.count, Number(first ?? 1) * Number(second ?? 1)) : 0;
  const [shortOperator, shortKey] = (operator ? undefined : SHORT_FORMS[key]) ?? [operator, key];
  return { count, operator: shortOperator, key: shortKey === ' ' ? 'l' : shortKey };
}

export class Vim {
  mode: 'insert' | 'normal' = 'insert';
  readonly #editor: Editor;
  #typed = '';
  #register = { text: '', isLines: false };
  #lastFind = '';
  /** What `.` repeats: a command, and the keys of the insertion that it started. */
  #change?: { command: VimCommand; inserted: Key[] };

  constructor(editor: Editor) {
    this.#editor = editor;
  }

  get isMidCommand(): boolean {
    return this.#typed !== '';
  }

  /** For a new message. */
  reset(): void {
    [this.mode, this.#typed, this.#change] = ['insert', '', undefined];
  }

  /** Says whether Esc had something to end. */
  escape(): boolean {
    const wasBusy = this.mode === 'insert' || this.isMidCommand;
    this.#typed = '';
    if (this.mode === 'insert') this.#endInsertion();
    return wasBusy;
  }

  edit(key: Key): void {
    const editor = this.#editor;
    if (this.mode === 'insert') {
      this.#change?.inserted.push(key);
      editor.edit(key);
      return;
    }
    const [character, ...rest] = graphemes((key.name === 'text' ? key.text : KEY_NAMES[key.name]) ?? '');
    if (key.name === 'ctrl+r') editor.redo();
    else if (!character) editor.edit(key);
    const command = parse((this.#typed = character ? this.#typed + character : ''));
    if (command) {
      this.#typed = '';
      this.#run(command);
    }
    this.#settle();
    if (rest.length > 0) this.edit({ name: 'text', text: rest.join('') });
  }

  /** In normal mode the caret is on a character, and not after the last. */
  #settle(): void {
    const { draft } = this.#editor;
    if (this.mode === 'normal' && draft.caret === lineEnd(draft))
      this.#goTo(Math.max(back(draft), lineStart(draft)));
  }

  #goTo(caret: number): void {
    this.#editor.draft = { text: this.#editor.draft.text, caret };
  }

  #run(command: VimCommand): void {
    const { count, operator, key } = command;
    const editor = this.#editor;
    const { draft } = editor;
    if (key === 'u' && !operator) for (let left = count || 1; left > 0; left--) editor.undo();
    else if (key === '.' && !operator) this.#repeat(count);
    else {
      editor.group(true);
      if (operator) this.#operate(operator, this.#rangeOf(command));
      else if (!this.#act(key, count || 1)) this.#goTo(this.#targetOf(key, count)?.caret ?? draft.caret);
      if (this.mode === 'insert' || editor.draft.text !== draft.text)
        this.#change = { command, inserted: [] };
      if (this.mode === 'normal') editor.group(false);
    }
  }

  #repeat(count: number): void {
    if (!this.#change) return;
    const { command, inserted } = this.#change;
    this.#run({ ...command, count: count || command.count });
    if (this.mode === 'normal') return;
    for (const key of inserted) this.edit(key);
    this.#endInsertion();
  }

  #endInsertion(): void {
    const editor = this.#editor;
    const { command, inserted = [] } = this.#change ?? {};
    const typed = inserted.map(({ text }) => text).join('');
    for (let left = command && !command.operator ? timesFor(typed, command.count) : 0; left > 1; left--) {
      if (command?.key.toLowerCase() === 'o') editor.edit({ name: 'text', text: '\n' });
      for (const key of inserted) editor.edit(key);
    }
    editor.group(false);
    this.mode = 'normal';
    this.#goTo(Math.max(back(editor.draft), lineStart(editor.draft)));
  }

  #targetOf(key: string, count: number): Target | undefined {
    const { draft } = this.#editor;
    if (/^[fFtT]./su.test(key)) return find(draft, (this.#lastFind = key), count || 1);
    if (!this.#lastFind || (key !== ';' && key !== ',')) return targetOf(draft, key, count);
    const again = key === ';' ? this.#lastFind : this.#lastFind.replace(/^./, swapCase);
    return find(draft, again, count || 1, true);
  }

  #rangeOf({ count, operator = '', key }: VimCommand): Range | undefined {
    const { draft } = this.#editor;
    const { text, caret } = draft;
    if (operator.endsWith(key)) return { from: caret, to: linesDown(draft, count - 1), isLines: true };
    if (/^[ia]./su.test(key)) return objectAt(draft, key, count || 1);
    const target = this.#targetOf(key, count);
    if (!target) return undefined;
    const from = Math.min(caret, target.caret);
    let to = Math.max(caret, target.caret);
    if (target.reach === 'inclusive') to = forward({ text, caret: to });
    if (key === 'w' || key === 'W') {
      // A word takes no line break with it, and a changed one not even its space.
      const wordEnd = Math.max(from, skip(text, to, -1, isSpace));
      to = operator === 'c' && wordEnd > from ? wordEnd : Math.min(to, lineEnd({ text, caret: wordEnd }));
    }
    return { from, to, isLines: target.reach === 'lines' };
  }

  #operate(operator: string, range?: Range): void {
    if (!range) return;
    const editor = this.#editor;
    const { text, caret } = editor.draft;
    const { isLines = false } = range;
    const from = isLines ? lineStart({ text, caret: range.from }) : outsideMark(text, range.from, -1);
    const to = isLines ? lineEnd({ text, caret: range.to }) : outsideMark(text, range.to, 1);
    const taken = text.slice(from, to);
    const recase = RECASE[operator];
    if (!recase && (taken || isLines)) this.#register = { text: taken, isLines };
    if (operator === 'c') this.mode = 'insert';
    if (recase) editor.draft = { text: splice(text, from, to, aroundMarks(taken, recase)).text, caret: from };
    else if (operator === 'y') this.#goTo(Math.min(caret, range.from));
    else if (operator === 'c' || !isLines) editor.draft = splice(text, from, to);
    else {
      editor.draft = to < text.length ? splice(text, from, to + 1) : splice(text, Math.max(0, from - 1), to);
      this.#goTo(firstNonBlank(editor.draft));
    }
  }

  /** The commands that are neither a motion nor an operator. Says whether `key` is one. */
  #act(key: string, count: number): boolean {
    const editor = this.#editor;
    const { draft } = editor;
    const { text, caret } = draft;
    const insertAt = INSERT_AT[key]?.(draft);
    if (insertAt !== undefined) {
      editor.draft = splice(text, insertAt, insertAt, key === 'o' || key === 'O' ? '\n' : '');
      if (key === 'O') this.#goTo(insertAt);
      this.mode = 'insert';
    } else if (key === '~' || key.startsWith('r')) {
      const end = targetOf(draft, 'l', count)?.caret ?? caret;
      const replace = (old: string) => key.slice(1).repeat(graphemes(old).length);
      const changed = aroundMarks(text.slice(caret, end), key === '~' ? swapCase : replace);
      editor.draft = splice(text, caret, end, changed);
      if (key !== '~' && end > caret) this.#goTo(back(editor.draft));
    } else if (key === 'p' || key === 'P') this.#put(draft, key === 'p', count);
    else if (key === 'J') for (let left = Math.max(1, count - 1); left > 0; left--) this.#join(editor.draft);
    else return false;
    return true;
  }

  #put(draft: Draft, isAfter: boolean, count: number): void {
    const { text, isLines } = this.#register;
    const piece = isLines ? (isAfter ? `\n${text}` : `${text}\n`) : text;
    if (!piece) return;
    const at = INSERT_AT[isLines ? (isAfter ? 'o' : 'O') : isAfter ? 'a' : 'i']?.(draft) ?? 0;
    const put = (this.#editor.draft = splice(draft.text, at, at, piece.repeat(timesFor(piece, count))));
    this.#goTo(isLines ? firstNonBlank({ ...put, caret: at + Number(isAfter) }) : back(put));
  }

  #join(draft: Draft): void {
    const { text } = draft;
    const end = lineEnd(draft);
    if (end === text.length) return;
    this.#editor.draft = splice(text, end, firstNonBlank({ text, caret: end + 1 }), ' ');
    this.#goTo(end);
  }
}
