// Registers what a server offers: tools, prompts as commands, and resources as mentions.
import type { MentionSource } from '../../../contracts/mentions.ts';
import type { Tool, ToolGroup } from '../../../contracts/tools.ts';
import type { Context, Dispose } from '../../../kernel/index.ts';
import { messageOf } from '../../../util/errors.ts';
import { firstLine, plural } from '../../../util/text.ts';
import type { Catalog } from './catalog.ts';
import { readContent } from './content.ts';
import type { Link } from './link.ts';
import { groupName, plainName } from './names.ts';
import { commandOf } from './prompt.ts';
import { toolOf } from './tool.ts';

const SUMMARY_LENGTH = 80;
const INSTRUCTIONS_LENGTH = 2000;
const RESOURCE_LENGTH = 50_000;
/** One that is not listed may come from a template. With the end of a sentence on it, it is offered again without. */
const WHOLE_URI = /^[a-z][\w+.-]*:[!-~]*[\w/=]$/i;
const PLAN_REFUSAL =
  'Plan mode allows only the MCP tools that are marked read-only. Finish investigating and present the plan.';

function groupOf(server: string, { tools, description, instructions }: Catalog): ToolGroup {
  const about = description || tools.map(({ name }) => name).join(', ');
  return {
    name: groupName(server),
    summary: firstLine(`${plural(tools.length, 'tool')}: ${about}`, SUMMARY_LENGTH),
    guidance: instructions?.slice(0, INSTRUCTIONS_LENGTH).toWellFormed(),
    listIfSmall: true,
  };
}

export interface Offered {
  /** As a person types or allows them. */
  names: string[];
  summary: string;
}

function mentionSource(ctx: Context, link: Link, resources: () => Catalog['resources']): MentionSource {
  const prefix = `${plainName(link.name)}:`;
  return {
    name: `mcp:${link.name}`,
    suggest(query, limit) {
      const lower = query.toLowerCase();
      const wanted = lower.startsWith(prefix.toLowerCase()) ? lower.slice(prefix.length) : lower;
      return resources()
        .filter(({ uri, name = '' }) => `${prefix}${uri} ${name}`.toLowerCase().includes(wanted))
        .slice(0, limit)
        .map(({ uri, name, description }) => ({ text: prefix + uri, detail: name ?? description }));
    },
    async attach(mention, _agent, signal) {
      const uri = mention.slice(prefix.length);
      const isResource = WHOLE_URI.test(uri) || resources().some((resource) => resource.uri === uri);
      if (!mention.startsWith(prefix) || !isResource) return undefined;
      const { contents } = await link.request(
        (client, options) => client.readResource({ uri }, options),
        signal,
      );
      const blocks = contents.map((resource) => ({ type: 'resource' as const, resource }));
      const { text, images } = await readContent(ctx, link.name, blocks);
      const left = text.length - RESOURCE_LENGTH;
      const rest = left > 0 ? `\n[${left} more characters are left out]` : '';
      return [{ type: 'text', text: text.slice(0, RESOURCE_LENGTH).toWellFormed() + rest }, ...images];
    },
  };
}

/** Gives the way to replace what is on offer. That happens all at once, so that no request sees half of a change. */
export function offerFrom(
  ctx: Context,
  link: Link,
  warn: (what: string) => void,
): (catalog: Catalog) => Offered {
  const writers = new WeakSet<Tool>();
  const registered: Dispose[] = [];
  let resources: Catalog['resources'] = [];
  ctx.on('tools/guard', ({ agent, tool }) =>
    writers.has(tool) && ctx.get('permissions')?.preset(agent).planOnly ? PLAN_REFUSAL : undefined,
  );
  ctx.get('mentions')?.register(mentionSource(ctx, link, () => resources));

  return (catalog) => {
    for (const dispose of registered.splice(0)) void dispose();
    const names: string[] = [];
    const add = (name: string, register: () => Dispose) => {
      try {
        registered.push(register());
        names.push(name);
      } catch (error) {
        warn(`offers ${name}, which is left out: ${messageOf(error)}`);
      }
    };
    const group = groupOf(link.name, catalog);
    for (const tool of catalog.tools.map((remote) => toolOf(ctx, link, remote, group))) {
      if (!tool.readOnly) writers.add(tool);
      add(tool.readOnly ? `${tool.name} (read-only)` : tool.name, () => ctx.tools.register(tool));
    }
    for (const command of catalog.prompts.map((prompt) => commandOf(ctx, link, prompt)))
      add(`/${command.name}`, () => ctx.commands.register(command));
    ({ resources } = catalog);
    const mentions = resources.map(({ uri }) => `@${plainName(link.name)}:${uri}`);
    const counts = (['tool', 'prompt', 'resource'] as const).flatMap((kind) => {
      const { length } = catalog[`${kind}s`];
      return length > 0 ? plural(length, kind) : [];
    });
    return { names: [...names, ...mentions], summary: counts.join(', ') || 'offers nothing' };
  };
}
