// The forms in which Windows takes a SID, arguments and variables.

export function sidOf(authority: number, parts: readonly number[]): Buffer {
  const sid = Buffer.alloc(8 + 4 * parts.length);
  sid.set([1, parts.length]);
  sid.writeUIntBE(authority, 2, 6);
  parts.forEach((part, index) => sid.writeUInt32LE(part, 8 + 4 * index));
  return sid;
}

/** As the C runtime splits it again: backslashes are special only before a quote. */
export const commandLineOf = (argv: readonly string[]): string =>
  argv
    .map((word) => (/^[^\s"]+$/.test(word) ? word : `"${word.replace(/\\*"|\\+$/g, escapeRun)}"`))
    .join(' ');

const escapeRun = (run: string): string => run.replaceAll('\\', '\\\\').replace('"', '\\"');

/** Names are sorted and unique without regard to case. Of two that clash, the later wins. */
export function environmentBlockOf(env: Record<string, string>): Buffer {
  const byName = new Map(
    Object.entries(env).map(([name, value]) => [name.toUpperCase(), `${name}=${value}`]),
  );
  const lines = [...byName.keys()].sort().map((name) => byName.get(name));
  return Buffer.from(`${lines.join('\0')}\0\0`, 'utf16le');
}
