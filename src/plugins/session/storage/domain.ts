// Turns what a backend holds into a domain's current value, and back.
import type { DomainAddress, DomainSpec, StorageBackend, StoredValue } from '../../../contracts/storage.ts';
import { damaged } from '../../../shared/storage-failures.ts';
import { DshError, messageOf } from '../../../util/errors.ts';
import { validate } from '../../../util/schema.ts';

async function currentValue<Value>(spec: DomainSpec<Value>, stored: StoredValue | undefined, place: string) {
  if (!stored) return structuredClone(spec.initial);
  const { migrations = [] } = spec;
  if (stored.version > migrations.length + 1) {
    const message = `${place} was written by a newer dsh (format ${stored.version}). Upgrade dsh to use it.`;
    throw new DshError('STORAGE_TOO_NEW', message);
  }
  let value: unknown;
  try {
    value = migrations.slice(stored.version - 1).reduce((old, migrate) => migrate(old), stored.value);
  } catch (error) {
    throw damaged(place, `it cannot be migrated from format ${stored.version} (${messageOf(error)})`);
  }
  const checked = await validate(spec.schema, value);
  if (checked.problems !== undefined) throw damaged(place, checked.problems);
  return checked.value;
}

/** Reading never writes: an old format is migrated in memory, and on disk by the next update. */
export async function read<Value>(spec: DomainSpec<Value>, address: DomainAddress, backend: StorageBackend) {
  return currentValue(spec, await backend.load(address), backend.locate(address));
}

export async function update<Value>(
  spec: DomainSpec<Value>,
  address: DomainAddress,
  backend: StorageBackend,
  change: (value: Value) => Value,
): Promise<Value> {
  let updated = spec.initial;
  await backend.transact(address, async (stored) => {
    updated = change(await currentValue(spec, stored, backend.locate(address)));
    // Checked as it will be read back, since JSON keeps neither NaN nor a Date.
    const [value] = JSON.parse(JSON.stringify([updated])) as unknown[];
    const { problems } = await validate(spec.schema, value);
    if (problems !== undefined)
      throw new DshError('STORAGE_INVALID', `A change to "${spec.name}" was not saved: ${problems}.`);
    return { version: (spec.migrations?.length ?? 0) + 1, value };
  });
  return updated;
}
