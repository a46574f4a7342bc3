// Builds a request's body from the one before it, so that each message is converted and serialised once.
import type { Adapter, RequestHeader } from '../../contracts/llm.ts';
import type { Message } from '../../contracts/message.ts';
import type { Context } from '../../kernel/index.ts';
import { Conversion, type Entry, type HistoryRules } from './history.ts';
import { Pictures, type Part, type ReadImage } from './pictures.ts';
import { withPlainSchema } from './tools.ts';

/** Writes one body. The history comes last in it, so that each request extends the one before. */
export interface BodyWriter {
  write(entry: Entry<Part>): void;
  /** The body of what has been written so far. More may be written afterwards. */
  body(): Buffer[];
}

export interface WireFormat extends HistoryRules {
  begin(header: RequestHeader): BodyWriter;
}

const LIST_END = Buffer.from(']}');
const COMMA = 0x2c;
const LARGEST_SLAB = 1 << 20;

/** Encodes texts, less their last byte, end to end in shared buffers. That spares measuring and allocating for each. */
function slabEncoder(): (text: string) => Buffer {
  let [slab, used] = [Buffer.alloc(0), 0];
  return (text) => {
    const most = 3 * text.length;
    if (most > LARGEST_SLAB / 2) return Buffer.from(text).subarray(0, -1);
    if (slab.length - used < most)
      [slab, used] = [Buffer.allocUnsafe(Math.min(LARGEST_SLAB, 2 * (slab.length + most))), 0];
    return slab.subarray(used, (used += slab.write(text, used) - 1));
  };
}

/** For a body whose last field is a list, to which each entry adds items. `head` holds the first of them. */
export function listWriter(head: object, itemsOf: (entry: Entry<Part>) => object[]): BodyWriter {
  const start = JSON.stringify(head).slice(0, -LIST_END.length);
  const parts: Buffer[] = [Buffer.from(start)];
  const toBytes = slabEncoder();
  return {
    write(entry) {
      // `,a,b` is made from `[a,b]` in place, which spares a copy of every message on resume.
      const bytes = toBytes(JSON.stringify(itemsOf(entry)));
      const isFirst = parts.length === 1 && start.endsWith('[');
      bytes[0] = COMMA;
      parts.push(isFirst ? bytes.subarray(1) : bytes);
    },
    body: () => [...parts, LIST_END],
  };
}

class Draft {
  readonly #begin: () => BodyWriter;
  readonly #conversion: Conversion;
  readonly #pictures: Pictures;
  #writer: BodyWriter;
  #messages: readonly Message[] = [];
  #isClosed = false;

  constructor(format: WireFormat, header: RequestHeader, read: ReadImage) {
    const tools = format.verbatim ? header.tools : header.tools.map(withPlainSchema);
    this.#begin = () => format.begin({ ...header, tools });
    this.#conversion = new Conversion(header.config, format);
    this.#pictures = new Pictures(header, read);
    this.#writer = this.#begin();
  }

  leadsTo(messages: readonly Message[]): boolean {
    if (this.#isClosed || this.#pictures.hasLostOne) return false;
    return this.#messages.every((message, index) => message === messages[index]);
  }

  extend(messages: readonly Message[]): Buffer[] {
    const { entries } = this.#conversion;
    const { firstShown } = this.#pictures;
    let written = entries.length;
    for (const message of messages.slice(this.#messages.length)) this.#conversion.add(message);
    this.#messages = [...messages];
    this.#isClosed = this.#conversion.hasOpenCalls;
    this.#conversion.closeCalls();
    for (const entry of entries.slice(written)) this.#pictures.admit(entry);
    if (this.#pictures.firstShown !== firstShown) [this.#writer, written] = [this.#begin(), 0];
    for (const entry of entries.slice(written)) this.#writer.write(this.#pictures.show(entry));
    return this.#writer.body();
  }
}

export function encoderFor(format: WireFormat, ctx: Pick<Context, 'get'>): Adapter['encode'] {
  const drafts = new WeakMap<RequestHeader, Draft>();
  const read: ReadImage = (image) => ctx.get('images')?.read(image);
  return ({ header, messages }) => {
    const known = drafts.get(header);
    const draft = known?.leadsTo(messages) ? known : new Draft(format, header, read);
    // A draft that throws halfway must not be used again.
    drafts.delete(header);
    const body = draft.extend(messages);
    drafts.set(header, draft);
    return body;
  };
}
