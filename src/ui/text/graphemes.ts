// Splits text into what people see as characters. The build also gives this to Ink and its libraries in place
// of Intl.Segmenter, which is slow to create and, in Node 20, quadratic in the length of the text.

/** Latin, Greek, Cyrillic and the symbols that dsh draws: each is a character by itself, one cell wide. */
const NARROW =
  ' -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e\u2190-\u22ff\u2500-\u25fc\u2713\u2717\u2800-\u28ff';
const ALL_NARROW = new RegExp(`^[${NARROW}]*$`);
const ALL_SINGLE = new RegExp(`^[\x1b\n${NARROW}]*$`);
const WINDOW = 256;

export const isNarrow = (text: string): boolean => ALL_NARROW.test(text);

let segmenter: Intl.Segmenter | undefined;

export function graphemes(text: string): string[] {
  if (ALL_SINGLE.test(text)) return text.split('');
  segmenter ??= new Intl.Segmenter();
  const found: string[] = [];
  for (let start = 0; start < text.length;) {
    const window = text.slice(start, start + WINDOW);
    const segments = Array.from(segmenter.segment(window), ({ segment }) => segment);
    // The window may end inside a character, even inside a surrogate pair that joins the one before.
    if (start + WINDOW < text.length) segments.length = Math.max(1, segments.length - 2);
    for (const segment of segments) start += segment.length;
    found.push(...segments);
  }
  return found;
}

/** As much of Intl.Segmenter as the bundled libraries use. */
export class Segmenter {
  segment(text: string) {
    let end = 0;
    const segments = graphemes(text).map((segment) => ({
      segment,
      index: (end += segment.length) - segment.length,
    }));
    const containing = (offset: number) =>
      segments.find(({ segment, index }) => offset < index + segment.length);
    return Object.assign(segments, { containing });
  }
}
