import type { ToolSpec } from '../../../contracts/llm.ts';
import type { Tool } from '../../../contracts/tools.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { deepFreeze, isRecord } from '../../../util/json.ts';
import { check } from './schemas.ts';

/** Keywords by which a schema can know arguments that its `properties` do not list. */
const OTHER_KEY_SOURCES = [
  'allOf',
  'anyOf',
  'oneOf',
  'if',
  '$ref',
  'patternProperties',
  'dependencies',
  'dependentSchemas',
];

const invalid = (name: string, problem: string) =>
  new DshError('INVALID_ARGS', `Invalid arguments for ${name}: ${problem}`);

function parse(name: string, text: string): Record<string, unknown> {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text.trim() || '{}');
  } catch (error) {
    throw invalid(name, `they are not valid JSON (${messageOf(error)}).`);
  }
  if (!isRecord(parsed)) throw invalid(name, 'they must be a JSON object.');
  return parsed;
}

/** Turns what the model wrote into frozen, valid arguments, or throws what it should hear. */
export async function readArguments(tool: Tool, { parameters }: ToolSpec, text: string): Promise<unknown> {
  const { properties, additionalProperties, required } = parameters;
  const listsAllKeys =
    isRecord(properties) &&
    !additionalProperties &&
    !OTHER_KEY_SOURCES.some((keyword) => keyword in parameters);
  const isKnown = (key: string) => !listsAllKeys || Object.hasOwn(properties, key);
  const isRequired = (key: string) => Array.isArray(required) && required.includes(key);
  const known = Object.entries(parse(tool.name, text)).filter(([key]) => isKnown(key));
  let checked = await check(tool.parameters, Object.fromEntries(known));
  // Some models write null for each optional argument that they do not use.
  const used = known.filter(([key, value]) => value !== null || isRequired(key));
  if (checked.problems !== undefined && used.length < known.length) {
    checked = await check(tool.parameters, Object.fromEntries(used));
  }
  if (checked.problems !== undefined) throw invalid(tool.name, checked.problems);
  return deepFreeze(checked.value);
}
