// The messages that the model sees. Events add to them, or replace a span of them.
import type { Message } from '../../../contracts/message.ts';
import type { LogEvent } from '../../../contracts/session.ts';

export const carriesMessage = (type: string): boolean =>
  type === 'user/message' || type === 'assistant/message' || type === 'tool/result';

function messageIn({ type, data }: LogEvent): Message | undefined {
  if (type === 'user/message') return data;
  return type === 'assistant/message' || type === 'tool/result' ? data.message : undefined;
}

/** Providers refuse an assistant message that neither says nor calls anything. */
const isEmpty = ({ role, content }: Message) =>
  role === 'assistant' &&
  !content.some((block) => block.type === 'tool-call' || (block.type === 'text' && block.text));

export class Surface {
  readonly #nodes: { seq: number; message?: Message }[] = [];
  #messages?: readonly Message[];

  get messages(): readonly Message[] {
    return (this.#messages ??= this.#nodes
      .map(({ message }) => message)
      .filter((message) => message !== undefined));
  }

  /** Why the event's operation does not fit, if it does not. */
  objection({ type, surfaceOp }: LogEvent): string | undefined {
    if (surfaceOp && !carriesMessage(type)) return 'it carries no message';
    if (typeof surfaceOp !== 'object') return undefined;
    const first = this.#indexOf(surfaceOp.start);
    return first === -1 || this.#indexOf(surfaceOp.end) < first
      ? 'it replaces a span that is not there'
      : undefined;
  }

  apply(event: LogEvent): void {
    const message = messageIn(event);
    if (!message) return;
    const { seq, surfaceOp } = event;
    const node = { seq, message: isEmpty(message) ? undefined : message };
    if (typeof surfaceOp === 'object') {
      const first = this.#indexOf(surfaceOp.start);
      this.#nodes.splice(first, this.#indexOf(surfaceOp.end) - first + 1, node);
    } else this.#nodes.push(node);
    this.#messages = undefined;
  }

  #indexOf(seq: number): number {
    return this.#nodes.findIndex((node) => node.seq === seq);
  }
}
