// Long pastes, which the draft holds as marks.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isImagePath } from '../../contracts/images.ts';
import { asMention } from '../../shared/mention-syntax.ts';
import { plural } from '../../util/text.ts';
import { inert } from '../../view/inert.ts';
import { PASTE_MARK, splice, type Draft } from './draft.ts';

/** A message in pieces: typed text, a paste, typed text, and so on. */
export type Pieces = readonly string[];

const FOLD_ABOVE = { lines: 10, characters: 1000 };
/** How word processors and note apps end a line within a paragraph. */
const SOFT_BREAKS = /[\v\f\x85\u2028\u2029]/g;
/** A terminal writes a dragged file's path in quotes, with backslashes, or as a URL. */
const DRAGGED = /'([^']+)'|"([^"]+)"|((?:\\ |\S)+)/g;

function pathOf(word: string): string {
  try {
    return fileURLToPath(word);
  } catch {
    return process.platform === 'win32' ? word : word.replace(/\\(.)/g, '$1');
  }
}

/** Mentions for a paste that is nothing but the paths of pictures. */
export function draggedImages(pasted: string): string | undefined {
  if (pasted.length > FOLD_ABOVE.characters) return undefined;
  const isImage = (path: string) => isImagePath(path) && isAbsolute(path) && existsSync(path);
  const words = Array.from(
    pasted.matchAll(DRAGGED),
    ([, single, double, bare = '']) => single ?? double ?? pathOf(bare),
  );
  const paths = [[pasted.trim()], words].find((each) => each.length > 0 && each.every(isImage));
  return paths?.map(asMention).join(' ');
}

export class Pastes {
  readonly #texts = new Map<string, string>();

  /** What goes into the draft for a text: itself, or a mark that stands for it. */
  fold(pasted: string): string {
    const text = pasted.replace(/\r\n?/g, '\n');
    const lines = text.replace(/\n$/, '').split('\n').length;
    if (lines <= FOLD_ABOVE.lines && text.length <= FOLD_ABOVE.characters)
      return inert(text.replace(SOFT_BREAKS, '\n'));
    const size = lines > 1 ? plural(lines, 'line') : plural(text.length, 'character');
    const known = [...this.#texts].find(([, other]) => other === text)?.[0];
    const mark = known ?? `[paste ${this.#texts.size + 1}: ${size}]`;
    this.#texts.set(mark, text);
    return mark;
  }

  split(text: string): Pieces {
    const pieces = text.split(new RegExp(`(${PASTE_MARK.source})`));
    return pieces.map((piece, index) => (index % 2 ? (this.#texts.get(piece) ?? piece) : piece));
  }

  join(pieces: Pieces): string {
    return pieces.map((piece, index) => (index % 2 ? this.fold(piece) : inert(piece))).join('');
  }

  /** Puts the text of the paste that is nearest to the caret in place of its mark. */
  open(draft: Draft): Draft {
    const distance = ({ 0: mark, index }: RegExpExecArray) => Math.abs(index + mark.length / 2 - draft.caret);
    const marks = [...draft.text.matchAll(PASTE_MARK)].filter(([mark]) => this.#texts.has(mark));
    const [nearest] = marks.sort((a, b) => distance(a) - distance(b));
    if (!nearest) return draft;
    const { 0: mark, index } = nearest;
    return splice(draft.text, index, index + mark.length, inert(this.#texts.get(mark) ?? mark));
  }
}
