// Asks a server what it offers. The SDK's own listing would refuse all of it for one malformed item.
import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import * as v from 'valibot';
import { messageOf } from '../../../util/errors.ts';

const MOST_PAGES = 100;

const words = v.fallback(v.optional(v.string()), undefined);
const flag = v.fallback(v.optional(v.boolean()), undefined);
const described = { name: v.string(), title: words, description: words };

const ToolSchema = v.object({
  ...described,
  inputSchema: v.optional(v.unknown()),
  annotations: v.nullish(v.object({ title: words, readOnlyHint: flag })),
  execution: v.nullish(v.object({ taskSupport: words })),
});
const PromptSchema = v.object({
  ...described,
  arguments: v.nullish(v.array(v.object({ ...described, required: flag })), []),
});
const ResourceSchema = v.object({ uri: v.string(), name: words, description: words });

export type RemoteTool = v.InferOutput<typeof ToolSchema>;
export type RemotePrompt = v.InferOutput<typeof PromptSchema>;
type RemoteResource = v.InferOutput<typeof ResourceSchema>;

export interface Catalog {
  tools: RemoteTool[];
  prompts: RemotePrompt[];
  resources: RemoteResource[];
  description?: string;
  instructions?: string;
}

export async function readCatalog(
  client: Client,
  warn: (what: string) => void,
  options: RequestOptions,
): Promise<Catalog> {
  async function list<Item>(kind: 'tools' | 'prompts' | 'resources', schema: v.GenericSchema<unknown, Item>) {
    const items: Item[] = [];
    let cursor: string | undefined;
    if (!client.getServerCapabilities()?.[kind]) return items;
    for (let count = 1; count <= MOST_PAGES; count++) {
      const request = { method: `${kind}/list`, params: cursor ? { cursor } : {} };
      const page = await client.request(request, v.looseObject({ nextCursor: words }), options);
      for (const item of [page[kind] ?? []].flat()) {
        const parsed = v.safeParse(schema, item);
        if (parsed.success) items.push(parsed.output);
        else
          warn(`lists one of its ${kind} wrongly, which is left out: ${JSON.stringify(item).slice(0, 100)}`);
      }
      if (!(cursor = page.nextCursor)) return items;
    }
    warn(`lists more than ${MOST_PAGES} pages of ${kind}. The rest are left out`);
    return items;
  }

  /** The tools are worth having without the rest. */
  const orNone = (kind: string) => (error: unknown) => {
    if (client.transport && !options.signal?.aborted) warn(`cannot list its ${kind}: ${messageOf(error)}`);
    return [];
  };
  const [tools, prompts, resources] = await Promise.all([
    list('tools', ToolSchema),
    list('prompts', PromptSchema).catch(orNone('prompts')),
    list('resources', ResourceSchema).catch(orNone('resources')),
  ]);
  return {
    // A tool that runs only as a task cannot be called in the ordinary way.
    tools: tools.filter(({ execution }) => execution?.taskSupport !== 'required'),
    prompts,
    resources,
    description: client.getServerVersion()?.description,
    instructions: client.getInstructions(),
  };
}
