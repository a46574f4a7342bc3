// An open picker as rows.
import stringWidth from 'string-width';
import type { PreviewRow } from '../../contracts/picker.ts';
import { oneLine } from '../../view/inert.ts';
import { glyphs, own } from '../../view/wording.ts';
import { keyLabel } from '../input/keys.ts';
import type { PickerDialog } from '../input/picker.ts';
import { fieldText } from './field.ts';
import { highlighted, listRows, padded, widest, windowOf } from './list.ts';
import { clip, clipMiddle, hang, keyRows, paragraph, wrapWords, type Pen } from './rows.ts';

const LIST_ROWS = { least: 3, most: 12 };

function headRows({ page, selected, search, writing }: PickerDialog, pen: Pen): string[] {
  const { theme, columns } = pen;
  const total = page?.total ?? page?.entries.length;
  const place = total ? ` · ${selected + 1} of ${total}` : '';
  const title = theme.strong(own(oneLine(page?.title ?? 'Loading…'))) + theme.muted(own(place));
  const field = writing?.field ?? search;
  return [clip(title, columns), ...(field ? [fieldText(field, pen)] : [])];
}

function keysOf({ writing, actions, canTick, row }: PickerDialog): string[] {
  if (writing) return [`Enter ${own(writing.purpose.label)}`, 'Esc back'];
  const ticking = row === undefined ? ['→ tick'] : ['Space tick', '← back'];
  const others = actions.map(({ key, label }) => `${keyLabel(key)} ${own(label)}`);
  return [...others, ...(canTick ? ticking : []), 'Esc close'];
}

/** Rows with boxes say what an action would do, so they are whole where there is room, and the user's row always. */
function previewRows({ preview, row, canTick }: PickerDialog, height: number, pen: Pen): string[] {
  const { theme, columns } = pen;
  // The labels of rows with boxes are paths.
  const all = (preview?.rows ?? []).map((each) => (canTick ? each : { ...each, label: own(each.label) }));
  const size = all.length > height ? Math.max(1, height - 1) : all.length;
  const shown = windowOf(all, row ?? 0, size);
  const current = all[row ?? -1];
  const width = Math.min(columns >> 1, widest(shown.map(({ label }) => oneLine(label))));
  const rowsAt = (each: PreviewRow, wraps: boolean) => {
    const { label, text, isTicked } = each;
    const box = !canTick ? '' : isTicked === undefined ? '    ' : isTicked ? '[x] ' : '[ ] ';
    const cell = `${box}${padded(clipMiddle(oneLine(label), width), width)}  `;
    const start =
      each === current ? theme.accent(glyphs('▸ ') + cell) : `  ${canTick ? cell : theme.muted(cell)}`;
    const words = highlighted(typeof text === 'string' ? own(text) : text, pen);
    const rows = wraps ? hang(start, wrapWords(words, columns - stringWidth(start))) : [start + words];
    return rows.map((part) => clip(part, columns));
  };
  const whole = shown.flatMap((each) => rowsAt(each, canTick));
  if (size === all.length && whole.length <= height) return whole;

  const blocks = shown.map((each) => rowsAt(each, each === current));
  const kept = current && blocks[shown.indexOf(current)];
  while (blocks.length > 1 && blocks.flat().length + Number(blocks.length < all.length) > height) {
    if (blocks.at(-1) === kept) blocks.shift();
    else blocks.pop();
  }
  const hidden = all.length - blocks.length;
  return [...blocks.flat(), ...(hidden > 0 ? [theme.muted(own(`  … ${hidden} more`))] : [])];
}

/** Fits `height`. The list shrinks first, then the preview's rows, and its notes last. */
export function pickerRows(picker: PickerDialog, height: number, pen: Pen): string[] {
  const { page, preview, problem, selected } = picker;
  const { muted, error } = pen.theme;
  const entries = page?.entries ?? [];
  const head = [...headRows(picker, pen), ''];
  const foot = [...(problem ? paragraph(problem, pen, error) : []), '', ...keyRows(keysOf(picker), pen)];
  const asides = page?.note ? paragraph(page.note, pen, muted) : [];
  const notes = (preview?.notes ?? []).flatMap((text) => paragraph(text, pen));
  const room = Math.max(1, height - head.length - foot.length);
  const shared = room - asides.length - notes.length - (preview ? 1 : 0);
  const spare = shared - previewRows(picker, shared, pen).length;
  const wanted = Math.max(1, spare, Math.min(LIST_ROWS.least, shared >> 1));
  const list = listRows(entries, selected, Math.min(LIST_ROWS.most, wanted), pen);
  const details = [...previewRows(picker, shared - list.length, pen), ...notes];
  const body = [...list, ...asides, ...(details.length > 0 ? ['', ...details] : [])];
  const rows = [...head, ...body.slice(0, room), ...foot];
  // In a very short window, the selection outlasts the keys and the title.
  if (rows.length <= height) return rows;
  const top = height > 1 ? head.filter(Boolean).slice(1 - height) : [];
  return [...top, ...body.slice(0, 1), ...foot.filter(Boolean)].slice(0, Math.max(1, height));
}
