// Decides which of a history's pictures a request shows, and puts notes in place of the rest.
import type { RequestHeader } from '../../contracts/llm.ts';
import type { ImageBlock, TextBlock } from '../../contracts/message.ts';
import type { SharedDialect } from './dialects.ts';
import type { Entry } from './history.ts';

interface Picture extends ImageBlock {
  base64: string;
}

export type Part = TextBlock | Picture;
export type ReadImage = (image: ImageBlock) => Buffer | undefined;

const MAX_IMAGES = 100;
/** Leaves room for text under the lowest limit on a request that is known, Gemini's 20 MB. */
const MAX_IMAGE_BYTES = 18e6;

export const dataUrl = ({ mediaType, base64 }: Picture): string => `data:${mediaType};base64,${base64}`;

/** The text of the parts, which is all of them unless there is a picture. */
export const textIn = (parts: readonly Part[]): string =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

function imagesIn(entry: Entry): ImageBlock[] {
  if (entry.role === 'assistant') return [];
  const parts = entry.role === 'user' ? entry.parts : entry.results.flatMap((result) => result.parts);
  return parts.filter((part) => part.type === 'image');
}

/** Pictures are numbered in the order of the history. */
export class Pictures {
  /** The number of the oldest picture that is shown. */
  firstShown = 0;
  /** A file was gone. It may come back, so the note in its place must not be used again. */
  hasLostOne = false;
  readonly #header: RequestHeader;
  readonly #read: ReadImage;
  readonly #sizes: number[] = [];
  readonly #firstOf = new Map<Entry, number>();
  #shownBytes = 0;

  constructor(header: RequestHeader, read: ReadImage) {
    this.#header = header;
    this.#read = read;
  }

  admit(entry: Entry): void {
    const images = this.#header.images ? imagesIn(entry) : [];
    if (images.length === 0) return;
    const first = this.#sizes.length;
    this.#firstOf.set(entry, first);
    for (const image of images) {
      const size = 4 * Math.ceil((this.#read(image)?.length ?? 0) / 3);
      this.#sizes.push(size);
      this.#shownBytes += size;
    }
    // Hiding a picture spoils the provider's cache, so half the room is freed at once.
    if (this.#exceeds(1)) while (this.firstShown < first && this.#exceeds(0.5)) this.#hideOldest();
    while (this.#exceeds(1)) this.#hideOldest();
  }

  show(entry: Entry): Entry<Part> {
    if (entry.role === 'assistant') return entry;
    let number = this.#firstOf.get(entry) ?? 0;
    const show = (part: TextBlock | ImageBlock) =>
      part.type === 'text' ? part : this.#partFor(part, number++);
    if (entry.role === 'user') return { ...entry, parts: entry.parts.map(show) };
    return {
      ...entry,
      results: entry.results.map((result) => ({ ...result, parts: result.parts.map(show) })),
    };
  }

  #partFor(image: ImageBlock, number: number): Part {
    const note = (why: string): Part => ({ type: 'text', text: `\n[${image.name} is not shown: ${why}.]\n` });
    if (!this.#header.images) return note('this model cannot see pictures');
    if (number < this.firstShown) return note('the request has no room for more pictures');
    const bytes = this.#read(image);
    this.hasLostOne ||= !bytes;
    return bytes ? { ...image, base64: bytes.toString('base64') } : note('the stored picture is gone');
  }

  #exceeds(share: number): boolean {
    const dialect: SharedDialect = this.#header.adapterDefaults ?? {};
    const { maxImages = MAX_IMAGES, maxImageBytes = MAX_IMAGE_BYTES } = dialect;
    const count = this.#sizes.length - this.firstShown;
    return count > 0 && (count > maxImages * share || this.#shownBytes > maxImageBytes * share);
  }

  #hideOldest(): void {
    this.#shownBytes -= this.#sizes[this.firstShown++] ?? 0;
  }
}
