// A chunk as compatible servers send it.
import type { Loose } from '../../../shared/wire/reader.ts';
import type { Json, JsonObject } from '../../../util/json.ts';

export type WireCall = Loose<{
  index: number;
  id: string;
  function: Loose<{ name: string; arguments: string | JsonObject }>;
  extra_content: Json;
}>;

/** Mistral sends content as a list of these. */
export type WirePart = Loose<{ text: string; thinking: Loose<{ text: string }>[] }>;

type WireDelta = Loose<{
  content: string | WirePart[];
  refusal: string;
  reasoning_content: string;
  reasoning: string;
  reasoning_details: JsonObject[];
  tool_calls: WireCall[];
}>;

export type WireUsage = Loose<{
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
  prompt_cache_hit_tokens: number;
  prompt_tokens_details: Loose<{ cached_tokens: number; cache_write_tokens: number }>;
  completion_tokens_details: Loose<{ reasoning_tokens: number }>;
}>;

export type WireChunk = Loose<{
  choices: Loose<{ delta: WireDelta; finish_reason: string; error: unknown }>[];
  usage: WireUsage;
}>;
