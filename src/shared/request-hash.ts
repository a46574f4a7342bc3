// The hashes of `request/sent`. They are part of the log format, so what they cover never changes.
import { createHash, type Hash } from 'node:crypto';
import type { ModelRequest, RequestHeader } from '../contracts/llm.ts';
import type { Message } from '../contracts/message.ts';
import { sha256 } from '../util/hash.ts';
import { memoized } from '../util/memo.ts';

/** An adapter may rewrite the closing brackets and the last message from one request to the next. */
const UNSETTLED_PARTS = 2;

const jsonOf = memoized((header: RequestHeader) => JSON.stringify(header));

const startsWith = <T>(list: readonly T[], prefix: readonly T[]): boolean =>
  prefix.every((item, index) => item === list[index]);

/** Hashes one session's requests in turn, paying only for what each adds to the one before. */
export class RequestHasher {
  #messages: readonly Message[];
  #link: string;
  #settledParts: readonly Buffer[] = [];
  #settled: Hash = createHash('sha256');

  /** `link` is the last link of `messages`, if that is known already. */
  constructor(messages: readonly Message[] = [], link = '') {
    this.#messages = messages;
    this.#link = link;
  }

  get link(): string {
    return this.#link;
  }

  /** Each link is `sha256(previous link + message JSON)`, and the hash is `sha256(last link + header JSON)`. */
  request({ header, messages }: ModelRequest): string {
    const known = startsWith(messages, this.#messages) ? this.#messages.length : 0;
    const extend = (link: string, message: Message) => sha256(link + JSON.stringify(message));
    this.#link = messages.slice(known).reduce(extend, known > 0 ? this.#link : '');
    this.#messages = messages;
    return sha256(this.#link + jsonOf(header));
  }

  /** The SHA-256 of the parts, joined. */
  body(parts: readonly Buffer[]): string {
    if (!startsWith(parts, this.#settledParts)) {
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
