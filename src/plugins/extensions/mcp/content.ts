// Turns what a server sends into text and pictures for the model.
import type { ContentBlock } from '@modelcontextprotocol/client';
import type { ImageBlock } from '../../../contracts/message.ts';
import type { Context } from '../../../kernel/index.ts';
import { messageOf } from '../../../util/errors.ts';

interface Content {
  /** It marks where each picture stood. */
  text: string;
  images: ImageBlock[];
}

const TEXTUAL = /^text\/|[/+](?:json|xml|yaml)\b/;

export async function readContent(
  ctx: Context,
  server: string,
  blocks: readonly ContentBlock[],
): Promise<Content> {
  const images: ImageBlock[] = [];

  async function binary(base64: string, type = 'binary data'): Promise<string> {
    const bytes = Buffer.from(base64, 'base64');
    const store = ctx.get('images');
    if (TEXTUAL.test(type)) return bytes.toString();
    if (!store || !type.startsWith('image/'))
      return `[${bytes.length} bytes of ${type}, which cannot be shown]`;
    try {
      return `[image ${images.push(await store.add(bytes, `image from ${server}`))}]`;
    } catch (error) {
      return `[An image was left out: ${messageOf(error)}]`;
    }
  }

  async function read(block: ContentBlock): Promise<string> {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `[resource ${block.uri}: ${block.description ?? block.name}]`;
    if (block.type !== 'resource') return binary(block.data, block.mimeType);
    const { resource } = block;
    const body = 'text' in resource ? resource.text : await binary(resource.blob, resource.mimeType);
    return `[resource ${resource.uri}]\n${body}`;
  }

  const texts = [];
  for (const block of blocks) texts.push(await read(block));
  return { text: texts.join('\n'), images };
}
