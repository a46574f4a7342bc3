import type { StandardSchemaV1 } from '@standard-schema/spec';

export type Validation<T> = { value: T; problems?: undefined } | { problems: string };

function describeIssue({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = path.map((segment) => String(typeof segment === 'object' ? segment.key : segment));
  if (keys.length === 0) return message;
  // Valibot words both cases in terms of what the key "received", which reads badly.
  if (/^Invalid key: .* received undefined$/.test(message)) return `${keys.join('.')} is required`;
  if (message.startsWith('Invalid key: Expected never')) return `${keys.join('.')} is not a known key`;
  return `${keys.join('.')}: ${message}`;
}

export async function validate<T>(
  schema: StandardSchemaV1<unknown, T>,
  input: unknown,
): Promise<Validation<T>> {
  const result = await schema['~standard'].validate(input);
  return result.issues ? { problems: result.issues.map(describeIssue).join('; ') } : { value: result.value };
}
