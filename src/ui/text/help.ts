import { oneLine } from '../../view/inert.ts';
import { line, span } from '../../view/line.ts';
import type { CommandHint } from '../input/composer.ts';
import { keyLabel } from '../input/keys.ts';
import { rowsOf, type Pen } from './rows.ts';

type Row = readonly [name: string, meaning: string];

const KEYS: readonly Row[] = [
  ['Enter', 'Send; steer while dsh works'],
  ['Tab', 'Queue a message for the next turn; complete a command'],
  ['Ctrl+J', 'New line, like Shift+Enter where the terminal reports it'],
  ['Esc', 'Close a menu; otherwise interrupt'],
  ['↑ ↓', 'Go to a question, waiting messages, or earlier input'],
  ['Ctrl+C', 'Clear the draft (↑ recovers it), else interrupt; twice exits'],
  ['Ctrl+D', 'Exit, if the draft is empty'],
  ['Ctrl+A E', 'Start and end of the line; Alt+B and Alt+F move by word'],
  ['Ctrl+W U K', 'Cut a word, to the start, to the end; Ctrl+Y puts it back'],
];

function section(title: string, rows: readonly Row[], pen: Pen): string[] {
  const width = Math.min(pen.columns / 3, Math.max(...rows.map(([name]) => name.length)));
  const lines = rows.map(([name, meaning]) =>
    line(span(`  ${name.padEnd(width)}  `, 'accent'), span(meaning)),
  );
  return [pen.theme.strong(title), ...rowsOf(lines, pen)];
}

export function renderHelp(commands: readonly CommandHint[], pen: Pen): string[] {
  const commandRows = commands.map(({ name, aliases = [], usage = '', description }): Row => {
    const others = aliases.map((alias) => ` (or /${alias})`).join('');
    return [oneLine(`/${name} ${usage}`), oneLine(description + others)];
  });
  const boundRows = commands.flatMap(({ binding, description }): Row[] =>
    binding ? [[oneLine(keyLabel(binding.key)), oneLine(binding.description ?? description)]] : [],
  );
  return [...section('Keys', [...KEYS, ...boundRows], pen), '', ...section('Commands', commandRows, pen)];
}
