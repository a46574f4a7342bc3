// The lists that stay in view. They follow what the model knows, also when its history is set back.
import type { ListItem } from '../contracts/card.ts';

const KEPT_CHANGES = 500;

interface Change {
  label: string;
  items: readonly ListItem[];
  /** The message that told the model, and those that have since replaced it, such as a summary. */
  holders: number[];
}

export interface Pins {
  pinned: Map<string, readonly ListItem[]>;
  pinChanges: Change[];
}

function show({ pinned }: Pins, { label, items }: Change): void {
  if (items.every(({ state }) => state === 'done')) pinned.delete(label);
  else pinned.set(label, items);
}

function heldBy({ pinChanges }: Pins, seqs: readonly number[]): Change[] {
  const held = new Set(pinChanges.length > 0 ? seqs : []);
  return pinChanges.filter(({ holders }) => holders.some((seq) => held.has(seq)));
}

export function pin(pins: Pins, seq: number, label: string, items: readonly ListItem[]): void {
  const change = { label, items, holders: [seq] };
  if (pins.pinChanges.push(change) > KEPT_CHANGES) pins.pinChanges.shift();
  show(pins, change);
}

export function handOver(pins: Pins, replaced: readonly number[], seq: number): void {
  for (const { holders } of heldBy(pins, replaced)) holders.push(seq);
}

/** The model's history is now exactly the messages at `seqs`. */
export function restorePins(pins: Pins, seqs: readonly number[]): void {
  pins.pinned.clear();
  for (const change of heldBy(pins, seqs)) show(pins, change);
}
