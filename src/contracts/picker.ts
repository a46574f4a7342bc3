// A list that the user opened, to search, look into and act on. All text is untrusted.
import type { Awaitable } from '../kernel/index.ts';

/** One line of text in pieces, of which those that a search found are marked. */
export type Highlighted = readonly { text: string; isMatch?: true }[];

export interface PickerEntry {
  id: string;
  label: string | Highlighted;
  /** Columns after the label. Short of room, the last ones are cut. */
  details?: readonly string[];
  /** The keys of the actions that apply to it, if not all do. */
  keys?: readonly string[];
}

export interface PickerPage {
  title: string;
  entries: readonly PickerEntry[];
  /** How many there are, whatever the limit. */
  total?: number;
  /** Shown under the entries. If there are none, it should say why. */
  note?: string;
}

export interface PickerQuery {
  text: string;
  /** How many entries are wanted. It grows as the user scrolls. */
  limit: number;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
  /** Shows a page for the time being, when the answer takes long. */
  meanwhile: (page: PickerPage) => void;
}

export interface PreviewRow {
  /** Also names the row in a `Selection`. */
  label: string;
  text: string | Highlighted;
  /** Gives the row a box that the user can tick, unless the picker has a search field. */
  isTicked?: boolean;
}

export interface Preview {
  rows?: readonly PreviewRow[];
  /** Sentences under the rows. */
  notes?: readonly string[];
}

export interface Selection {
  id: string;
  /** The boxes that the user has changed in this entry's preview. */
  ticks: ReadonlyMap<string, boolean>;
  /** The row of the preview that the user is on. */
  row?: string;
}

export interface PickerAction {
  /** Such as `enter`, `tab` or `ctrl+r`. Without a search field, also a character. */
  key: string;
  label: string;
  /** It first opens a one-line field with this label. */
  input?: string;
  /** With this the picker stays open, and lists again. What it throws is shown there. */
  run?(selection: Selection | undefined, input: string): Awaitable<void>;
}

export interface Picker {
  hasSearch?: boolean;
  /** The entry that is selected at first, if not the top one. */
  start?: string;
  /** It lists again this often, for what changes by itself. */
  refreshMs?: number;
  list(query: PickerQuery): Awaitable<PickerPage>;
  preview?(selection: Selection): Awaitable<Preview>;
  actions: readonly PickerAction[];
}

/** `key` is that of the action which closed the picker. */
export type Picked = Selection & { key: string };
