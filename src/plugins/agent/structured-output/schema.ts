// Makes a tool's parameters of any JSON Schema. Ajv checks the schema itself too, which the registry does not.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { Ajv, type AnySchema, type ErrorObject, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { messageOf, UsageError } from '../../../util/errors.ts';
import { isRecord, type Json } from '../../../util/json.ts';

type Schema = Record<string, unknown>;

const MAX_PROBLEMS = 20;
/** Providers refuse these at the top of a tool's parameters, and `additionalProperties` would void the last. */
const NOT_AT_TOP = ['oneOf', 'anyOf', 'allOf', 'enum', 'const', 'not', '$ref', 'unevaluatedProperties'];

const badSchema = (why: string) => new UsageError('BAD_SCHEMA', `The output schema is not valid: ${why}.`);

function compile({ $schema: draft, ...schema }: Schema): ValidateFunction {
  const Dialect = /draft-0/.test(String(draft)) ? Ajv : /2019/.test(String(draft)) ? Ajv2019 : Ajv2020;
  const ajv = new Dialect({ strict: false, allErrors: true, logger: false });
  addFormats(ajv);
  try {
    // Ajv would take `$async` as a wish for promises, every one of which looks like "valid".
    return ajv.compile({ ...schema, $async: false } as AnySchema);
  } catch (error) {
    throw badSchema(
      messageOf(error)
        .replace(/^schema is invalid: /, '')
        .replaceAll('data/', '#/'),
    );
  }
}

/** The schema as the property `value`, with its references to itself moved along. */
function wrapped({ $id: _, ...schema }: Schema): Schema {
  const moved = JSON.stringify(schema, (key, item: unknown) =>
    key === '$ref' && typeof item === 'string' ? item.replace(/^#(?=\/|$)/, '#/properties/value') : item,
  );
  return { type: 'object', properties: { value: JSON.parse(moved) as unknown }, required: ['value'] };
}

function describe({ instancePath, message = 'is not valid', params }: ErrorObject): string {
  const detail: unknown = params.allowedValues ?? params.allowedValue ?? params.additionalProperty;
  return `${instancePath || 'the answer'} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}

export function parametersFor(
  schema: unknown,
): StandardSchemaV1<unknown, { answer: Json }> & StandardJSONSchemaV1 {
  if (!isRecord(schema)) throw badSchema('it must be an object, such as {"type": "string"}');
  const fits = compile(schema);
  const { $schema: _, ...bare } = schema;
  const isDirect = bare.type === 'object' && !NOT_AT_TOP.some((keyword) => keyword in bare);
  // A schema allows the keys that it does not name, but a tool's parameters must say so, or they are dropped.
  const shown = () => (isDirect ? { additionalProperties: true, ...bare } : wrapped(bare));

  function validate(args: unknown): StandardSchemaV1.Result<{ answer: Json }> {
    const answer = isDirect ? args : (args as Schema).value;
    if (answer === undefined) return { issues: [{ message: 'put the answer in "value"' }] };
    if (fits(answer)) return { value: { answer: answer as Json } };
    return {
      issues: (fits.errors ?? []).slice(0, MAX_PROBLEMS).map((error) => ({ message: describe(error) })),
    };
  }

  return {
    '~standard': { version: 1, vendor: 'dsh', validate, jsonSchema: { input: shown, output: shown } },
  };
}
