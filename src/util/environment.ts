function isPrivate(name: string): boolean {
  // These name git's settings, and git refuses to run with one of them missing.
  if (/^GIT_CONFIG_KEY_\d+$/.test(name)) return false;
  return /^DSH_|SECRET|PASSW(?:OR)?D|PASSPHRASE|(?:KEY|TOKEN|CREDENTIAL)S?(?![A-Z])|_(?:AUTH|PAT|PASS|PWD)$/i.test(
    name,
  );
}

interface Origin {
  inheritedEnv: NodeJS.ProcessEnv;
  secretVariables: ReadonlySet<string>;
}

/** The variables that a child process may inherit: none of dsh's own, and no secrets but those in `keep`. */
export function scrubEnvironment(
  { inheritedEnv, secretVariables }: Origin,
  keep: readonly string[] = [],
): Record<string, string> {
  const mayPass = (name: string) => keep.includes(name) || !(secretVariables.has(name) || isPrivate(name));
  return Object.fromEntries(
    Object.entries(inheritedEnv).filter(
      (entry): entry is [string, string] => entry[1] !== undefined && mayPass(entry[0]),
    ),
  );
}
