import { caretAt } from '../screen.ts';
import { graphemes } from './graphemes.ts';

/** Puts the real cursor at `offset`, which may be the end of the text. */
export function withCaret(text: string, offset: number): string {
  const [character = ' ', ...rest] = graphemes(text.slice(offset));
  return text.slice(0, offset) + caretAt(character) + rest.join('');
}
