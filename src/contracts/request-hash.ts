// The hashes of `request/sent`. They are part of the log format, so what they cover never changes.
import { createHash, type Hash } from 'node:crypto';
import { sha256 } from '../util/hash.ts';
import type { ModelRequest } from './llm.ts';
import type { Message } from './message.ts';

/** An adapter may rewrite the closing brackets and the last message from one request to the next. */
const UNSETTLED_PARTS = 2;

const sharedLength = <T>(known: readonly T[], next: readonly T[]): number => {
  const firstChanged = known.findIndex((item, index) => item !== next[index]);
  return firstChanged === -1 ? known.length : firstChanged;
};

/** Hashes one session's requests in turn, paying only for what each adds to the one before. */
export class RequestHasher {
  #messages: readonly Message[] = [];
  readonly #links: string[] = [];
  #settledParts: readonly Buffer[] = [];
  #settled: Hash = createHash('sha256');

  /** Each link is `sha256(previous link + message JSON)`, and the hash is `sha256(last link + header JSON)`. */
  request({ header, messages }: ModelRequest): string {
    const links = this.#links;
    links.length = sharedLength(this.#messages, messages);
    for (const message of messages.slice(links.length))
      links.push(sha256((links.at(-1) ?? '') + JSON.stringify(message)));
    this.#messages = messages;
    return sha256((links.at(-1) ?? '') + JSON.stringify(header));
  }

  /** The SHA-256 of the parts, joined. */
  body(parts: readonly Buffer[]): string {
    if (sharedLength(this.#settledParts, parts) < this.#settledParts.length) {
      this.#settledParts = [];
      this.#settled = createHash('sha256');
    }
    const settledCount = Math.max(this.#settledParts.length, parts.length - UNSETTLED_PARTS);
    for (const part of parts.slice(this.#settledParts.length, settledCount)) this.#settled.update(part);
    this.#settledParts = parts.slice(0, settledCount);
    const whole = this.#settled.copy();
    for (const part of parts.slice(settledCount)) whole.update(part);
    return whole.digest('hex');
  }
}
