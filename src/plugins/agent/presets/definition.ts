// What a preset's YAML, or its front matter and body, say.
import * as v from 'valibot';
import type { AgentPreset } from '../../../contracts/agent-presets.ts';
import { validate } from '../../../util/schema.ts';
import { toolsIn, type ToolLists } from './tool-lists.ts';

export interface Definition extends AgentPreset {
  persona?: string;
  tools: ToolLists;
  plugins?: unknown[];
}

const Text = v.nullish(v.string());
const Names = v.nullish(v.union([v.string(), v.array(v.string())], 'expected a list of tools'));
const Fields = v.strictObject({
  name: v.pipe(v.string(), v.trim(), v.regex(/^[^\p{C}]{1,64}$/u, 'expected 1 to 64 characters on one line')),
  description: Text,
  persona: Text,
  model: Text,
  readOnly: v.nullish(v.boolean()),
  tools: Names,
  disallowedTools: Names,
  plugins: v.nullish(v.array(v.unknown())),
});

export async function define(data: Record<string, unknown>, file?: string): Promise<Definition> {
  const result = await validate(Fields, data);
  if (result.problems !== undefined) throw new Error(result.problems);
  const { name, description, persona, model, readOnly, tools, disallowedTools, plugins } = result.value;
  return {
    name,
    description: description ?? '',
    model: model && model !== 'inherit' ? model : undefined,
    readOnly: readOnly ?? undefined,
    file,
    persona: persona || undefined,
    tools: { allow: toolsIn(tools), deny: toolsIn(disallowedTools) ?? [] },
    plugins: plugins ?? undefined,
  };
}
