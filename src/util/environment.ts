function isPrivate(name: string): boolean {
  // These name git's settings, and git refuses to run with one of them missing.
  if (/^GIT_CONFIG_KEY_\d+$/.test(name)) return false;
  return /^DSH_|SECRET|PASSW(?:OR)?D|PASSPHRASE|(?:KEY|TOKEN|CREDENTIAL)S?(?![A-Z])|_(?:AUTH|PAT|PASS|PWD)$/i.test(
    name,
  );
}

/** The variables that a child process may inherit: none of dsh's own, and no secrets but those in `keep`. */
export const scrubEnvironment = (
  env: NodeJS.ProcessEnv,
  keep: readonly string[] = [],
): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).filter(
      (entry): entry is [string, string] =>
        entry[1] !== undefined && (keep.includes(entry[0]) || !isPrivate(entry[0])),
    ),
  );
