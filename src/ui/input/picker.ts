// A list to search and pick from. The user opened it, so it takes every key at once.
import { Dialog } from './dialog.ts';
import type { Key } from './keys.ts';

export interface PickerEntry {
  id: string;
  label: string;
  detail: string;
}

/** Gives the id of the entry that was picked. */
export class Picker extends Dialog<string> {
  readonly title: string;
  readonly entries: readonly PickerEntry[];
  matches: readonly PickerEntry[];
  selected = 0;

  constructor(title: string, entries: readonly PickerEntry[]) {
    super();
    this.title = title;
    this.entries = this.matches = entries;
  }

  search(query: string): void {
    const words = query.toLowerCase().split(/\s+/);
    this.matches = this.entries.filter(({ label, detail }) =>
      words.every((word) => `${label} ${detail}`.toLowerCase().includes(word)),
    );
    this.selected = 0;
    this.onChange();
  }

  pick(): void {
    const entry = this.matches[this.selected];
    if (entry) this.close(entry.id);
  }

  press({ name }: Key): Key[] {
    if (name === 'escape' || name === 'ctrl+c') this.close();
    if (name === 'up') this.selected = Math.max(0, this.selected - 1);
    if (name === 'down' && this.selected < this.matches.length - 1) this.selected++;
    return [];
  }
}
