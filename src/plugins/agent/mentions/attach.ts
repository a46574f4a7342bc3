import type { Agent } from '../../../contracts/agent.ts';
import type { Attachment, MentionSource } from '../../../contracts/mentions.ts';
import { textOf, userMessage, type Message } from '../../../contracts/message.ts';
import { messageOf, orNothing } from '../../../util/errors.ts';

/** For one message. The attachment that passes a limit is the last. */
const MOST = { attachments: 20, characters: 200_000 };
/** A pasted log can hold any number of `@` words. A person's own come before or after it. */
const WORDS_FROM_EACH_END = 250;

/** The word as it stands, then without the end of its sentence, then without Chinese text that runs on from it. */
function readingsOf(word: string): string[] {
  const readings = [
    word,
    word.replace(/(?:'s)?[.,;:!?)\]}'>]*$/, ''),
    word.replace(/(?<=\w)[^\0-\u2e7f].*/, ''),
  ];
  return [...new Set(readings)].filter((reading) => /[\w\u00c0-\uffff]/.test(reading));
}

const note = (text: string, notice: string, isWarning?: true): Message =>
  userMessage(text, { kind: 'context', name: 'mentions', notice, isWarning });

const warning = (text: string): Message => note(text, text, true);

/** If the model cannot be called at all, the request will say so. */
function isBlind({ ctx, session }: Agent): boolean {
  const llm = ctx.get('llm');
  return orNothing(() => !llm?.pin(llm.select(session)).info.images) ?? false;
}

function attachmentMessage(agent: Agent, name: string, attachments: readonly Attachment[]): Message {
  const images = attachments.filter((block) => block.type === 'image');
  const isUnseen = (images.length > 0 && isBlind(agent)) || undefined;
  const details = [
    ...attachments.flatMap(({ detail }) => detail ?? []),
    ...images.map(({ width, height }) => `${width}×${height}`),
    ...(isUnseen ? ['this model is not known to see images'] : []),
  ];
  const heading = note(
    `The user attached @${name}:\n`,
    [`Attached ${name}`, ...details].join(' · '),
    isUnseen,
  );
  return { ...heading, content: [...heading.content, ...attachments.map(({ detail, ...block }) => block)] };
}

/** A message for each mention that names something. The others are only words. */
export async function attachmentsFor(
  mentions: readonly string[],
  sources: readonly MentionSource[],
  agent: Agent,
  signal: AbortSignal,
): Promise<Message[]> {
  const attached = new Map<string, Message>();
  let characters = 0;

  async function attach(name: string): Promise<Message | undefined> {
    try {
      for (const source of sources) {
        const attachments = await source.attach(name, agent, signal);
        if (attachments) return attachmentMessage(agent, name, attachments);
      }
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      return warning(`Could not attach ${name}: ${messageOf(error)}`);
    }
  }

  const words = [...new Set(mentions)];
  for (const word of new Set([
    ...words.slice(0, WORDS_FROM_EACH_END),
    ...words.slice(-WORDS_FROM_EACH_END),
  ])) {
    signal.throwIfAborted();
    if (attached.size >= MOST.attachments || characters >= MOST.characters) {
      const limit = `A message takes ${MOST.attachments} attachments or ${MOST.characters} characters.`;
      return [...attached.values(), warning(`Nothing was attached from @${word} on. ${limit}`)];
    }
    for (const name of readingsOf(word)) {
      if (attached.has(name)) break;
      const message = await attach(name);
      if (!message) continue;
      attached.set(name, message);
      characters += textOf(message).length;
      break;
    }
  }
  return [...attached.values()];
}
