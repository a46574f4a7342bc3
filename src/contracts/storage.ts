// Durable data other than logs, in named domains that each hold one schema-checked value.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Dispose } from '../kernel/index.ts';

export interface DomainSpec<Value> {
  /** Lower-case letters, digits and dashes. */
  name: string;
  /** Whether each workspace has a value of its own. */
  perWorkspace?: boolean;
  schema: StandardSchemaV1<unknown, Value>;
  initial: Value;
  /** `migrations[0]` turns version 1 into version 2, and so on. The current version is their number plus one. */
  migrations?: readonly ((old: unknown) => unknown)[];
}

export interface Domain<Value> {
  /** The stored value, with other processes' changes. */
  read(): Promise<Value>;
  /** Applies `change` to the newest value under a lock between processes. Durable once it resolves. */
  update(change: (value: Value) => Value): Promise<Value>;
}

export interface StoredValue {
  version: number;
  value: unknown;
}

/** `folder` is dsh's folder for the domain: the home's or the workspace's. */
export interface DomainAddress {
  folder: string;
  name: string;
}

export interface StorageBackend {
  /** The file that holds the domain, for messages. */
  locate(address: DomainAddress): string;
  load(address: DomainAddress): Promise<StoredValue | undefined>;
  /** Holds the lock from loading to saving. When the version changes, it keeps a backup of the old value. */
  transact(
    address: DomainAddress,
    change: (stored: StoredValue | undefined) => Promise<StoredValue>,
  ): Promise<void>;
}

export interface Storage {
  domain<Value>(spec: DomainSpec<Value>): Domain<Value>;
  registerBackend(name: string, backend: StorageBackend): Dispose;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    storage: Storage;
  }
}
