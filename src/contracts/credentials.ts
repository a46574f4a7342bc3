// Config names a secret, and this service finds its value at the moment of use and keeps it out of sight.

/** What the model sees in a secret's place. */
export const PLACEHOLDER = /\[redacted key [\da-f]{4}\]/g;

export interface Credential {
  value: string;
  /** Where it was found, in words for the user. */
  source: string;
  /** It comes from the inherited environment, which outranks a stored key at the next start. */
  isInherited: boolean;
}

/** Redacts bytes that arrive in pieces. What may be the start of a secret is held back until more is known. */
export interface StreamRedactor {
  push(bytes: Buffer): Buffer;
  end(): Buffer;
}

export interface Credentials {
  /** Looks in the inherited environment, the stored keys, the project's `.env` and dsh's own, in that order. */
  resolve(name: string): Credential | undefined;
  /** Declares a secret by its value, or by the name of a variable, which child processes then lose. */
  protect(secret: { name?: string; value?: string }): void;
  /** Plain data with a placeholder for every known secret. What holds none comes back as the same object. */
  redact<Data>(data: Data): Data;
  redactStream(): StreamRedactor;
  /** The names of the stored keys. */
  stored(): string[];
  /** Gives the file that now holds the key. For the rest of this run, it comes first. */
  store(name: string, value: string): string;
  remove(name: string): void;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    credentials: Credentials;
  }
}
