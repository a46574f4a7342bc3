// Searching by title alone, which needs no index.
import type { Highlighted } from '../../../contracts/picker.ts';
import type { StoredSession } from '../../../contracts/session-store.ts';
import { escapeRegExp } from '../../../util/text.ts';

const wordsOf = (query: string) => query.toLowerCase().split(/\s+/).filter(Boolean);

export function withTitle(sessions: readonly StoredSession[], query: string): StoredSession[] {
  const words = wordsOf(query);
  return sessions.filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));
}

export function markWords(text: string, query: string): Highlighted {
  const patterns = wordsOf(query).map(escapeRegExp);
  const pieces = patterns.length > 0 ? text.split(new RegExp(`(${patterns.join('|')})`, 'i')) : [text];
  return pieces.map((piece, index) => (index % 2 ? { text: piece, isMatch: true } : { text: piece }));
}
