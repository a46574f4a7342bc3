// Converts HTML piece by piece, so that it can stop when it has enough, and the interface stays alive meanwhile.
import { ReadableStream as NodeStream } from 'node:stream/web';
import { setImmediate } from 'node:timers/promises';
import { createPlugin, streamHtmlToMarkdown } from '@mdream/js';

const PIECE_LENGTH = 32_768;

/** One embedded image could fill the whole result. */
const withoutEmbeddedData = createPlugin({
  processAttributes({ attributes }) {
    for (const name of ['src', 'href']) if (attributes[name]?.startsWith('data:')) attributes[name] = 'data:';
  },
});

/** The text may run past the limit on length. `isLate` says that time ran out before the page did. */
export async function toMarkdown(
  html: string,
  url: URL,
  limits: { length: number; ms: number; signal: AbortSignal },
) {
  const deadline = performance.now() + limits.ms;
  let [text, isLate] = ['', false];
  async function* pieces() {
    for (let start = 0; start < html.length; start += PIECE_LENGTH) {
      await setImmediate(undefined, { signal: limits.signal });
      if (text.length > limits.length || (isLate = performance.now() > deadline)) return;
      yield html.slice(start, start + PIECE_LENGTH);
    }
  }
  const options = { origin: url.href, hooks: [withoutEmbeddedData] };
  const stream = NodeStream.from(pieces()) as ReadableStream<string>;
  for await (const piece of streamHtmlToMarkdown(stream, options)) text += piece;
  return { text: text.trim(), isLate };
}
