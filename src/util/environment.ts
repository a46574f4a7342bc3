export const looksSecret = (name: string): boolean =>
  /SECRET|PASSW(?:OR)?D|PASSPHRASE|(?:KEY|TOKEN|CREDENTIAL)S?(?![A-Z])|(?:_(?:AUTH|PAT|PASS|PWD)|^SSHPASS)$/i.test(
    name,
  );

/** Git refuses to run without one of the variables that name its settings. */
export const isSecretVariable = (name: string): boolean =>
  looksSecret(name) && !/^GIT_CONFIG_KEY_\d+$/.test(name);

const isPrivate = (name: string) => /^DSH_/i.test(name) || isSecretVariable(name);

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
