// Converts HTML piece by piece, so that it can stop when it has enough, and the interface stays alive meanwhile.
import { setImmediate } from 'node:timers/promises';
import { createPlugin, streamHtmlToMarkdown } from '@mdream/js';

const PIECE_LENGTH = 32_768;

/** One embedded image could fill the whole result. */
const withoutEmbeddedData = createPlugin({
  processAttributes({ attributes }) {
    for (const name of ['src', 'href']) if (attributes[name]?.startsWith('data:')) attributes[name] = 'data:';
  },
});

export interface Limits {
  length: number;
  ms: number;
  signal: AbortSignal;
}

/** The text may run past the limit on length. `isLate` says that time ran out before the page did. */
export async function toMarkdown(
  html: string,
  url: URL,
  limits: Limits,
): Promise<{ text: string; isLate: boolean }> {
  const deadline = performance.now() + limits.ms;
  let [text, position, isLate] = ['', 0, false];
  const pieces = new ReadableStream<string>(
    {
      async pull(controller) {
        await setImmediate(undefined, { signal: limits.signal });
        const hasMore = position < html.length && text.length <= limits.length;
        isLate = hasMore && performance.now() > deadline;
        if (hasMore && !isLate) controller.enqueue(html.slice(position, (position += PIECE_LENGTH)));
        else controller.close();
      },
    },
    { highWaterMark: 0 },
  );
  for await (const piece of streamHtmlToMarkdown(pieces, { origin: url.href, hooks: [withoutEmbeddedData] }))
    text += piece;
  return { text: text.trim(), isLate };
}
