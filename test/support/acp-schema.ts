// Checks what an agent has sent against the protocol's own JSON Schema.
import { createRequire } from 'node:module';
import { Ajv2020 } from 'ajv/dist/2020.js';

const { $defs } = createRequire(import.meta.url)('@agentclientprotocol/sdk/schema/v1/schema.json');

const resolved = (schema) => (schema.$ref ? $defs[schema.$ref.split('/').at(-1)] : schema);
const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false });
ajv.addSchema({ $defs }, 'acp');

/** The schema itself, and all the parts and branches of it that the value's tags do not rule out. */
function partsOf(reference, value) {
  const schema = resolved(reference);
  const isOther = Object.entries(schema.properties ?? {}).some(
    ([key, { const: tag }]) => tag !== undefined && value[key] !== tag,
  );
  const inner = [schema.allOf, schema.anyOf, schema.oneOf].flat().filter(Boolean);
  return isOther ? [] : [schema, ...inner.flatMap((each) => partsOf(each, value))];
}

/** The protocol lets unknown fields pass, so validation alone would not see a misspelled one. */
function unknownFields(schemas, value, path) {
  if (typeof value !== 'object' || value === null) return [];
  const parts = schemas.flatMap((schema) => partsOf(schema, value));
  return Object.entries(value).flatMap(([key, member]) => {
    const known = parts.flatMap(
      (part) => part.items ?? part.properties?.[key] ?? part.additionalProperties ?? [],
    );
    if (known.length > 0) return unknownFields(known, member, `${path}.${key}`);
    return parts.some((part) => part.properties) ? [`${path}.${key} is not in the schema`] : [];
  });
}

function problemsWith(name, value) {
  const fits = ajv.getSchema(`acp#/$defs/${name}`);
  if (!fits(value)) return [`${name}: ${ajv.errorsText(fits.errors)} in ${JSON.stringify(value)}`];
  return unknownFields([$defs[name]], value, name);
}

const nameOf = (method, ending) =>
  Object.keys($defs).find((name) => $defs[name]['x-method'] === method && ending.test(name));

/** `asked` gives the method of each of the editor's requests, by id. */
export function protocolProblems(messages, asked) {
  return messages.flatMap(({ id, method, params, result, error }) => {
    if (error) return problemsWith('Error', error);
    const name = method ? nameOf(method, /Request$|Notification$/) : nameOf(asked.get(id), /Response$/);
    return name ? problemsWith(name, method ? params : result) : [`${method ?? id} is not in the protocol`];
  });
}
