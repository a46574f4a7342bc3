// dsh's own variables. `.env` files add to them, and are never exported to commands.
import { statSync } from 'node:fs';
import type { Notice } from '../contracts/interact.ts';
import { decodingProblem } from '../util/encoding.ts';
import { messageOf } from '../util/errors.ts';
import { mapStrings } from '../util/json.ts';
import { displayPath } from '../util/paths.ts';
import { readText } from '../util/text.ts';

const MAX_BYTES = 1 << 20;
const REFERENCE = /\$\{env:(\w+)\}/g;
/** Whether the value is a reference and no more, but for a scheme such as `Bearer`. */
export const isOnlyReference = (value: string): boolean => /^(?:\w+ )?\$\{env:\w+\}$/.test(value);

/** Commands lose these variables, so `author: ${env:USER}` and `key: ${env:HOME}/a.pem` must not count. */
const isSecret = (key: string, value: string): boolean =>
  /(?:key|token|secret|password|auth|authorization|cookie)(?:Env)?$/i.test(key) &&
  (key.endsWith('Env') || isOnlyReference(value));

/** Any other header may hold a gateway's secret. These are filled from variables that commands need, like `USER`. */
const IDENTIFYING = /user|host|author\b/i;

/** Names that decide what code runs or where a key is sent. Only the inherited environment may set them. */
const BOOTSTRAP_ONLY =
  /^(?:PATH|HOME|SHELL|ENV|SHELLOPTS|BASHOPTS|EDITOR|VISUAL|PAGER|BROWSER|SSH_ASKPASS|(?:DSH|XDG|GIT|LD|DYLD|BASH|SSL_CERT)_.*|.*_(?:PROXY|CA_BUNDLE|BASE_URL)|NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|PYTHON(?:PATH|HOME|STARTUP)|PERL5?(?:LIB|OPT)|RUBY(?:LIB|OPT)|_?JAVA_(?:TOOL_)?OPTIONS|JDK_JAVA_OPTIONS|CLASSPATH)$/i;

interface UsedNames {
  all: Set<string>;
  baseUrls: Set<string>;
  secrets: Set<string>;
}

/** The variables that config reads: by `${env:NAME}`, or through a key such as `apiKeyEnv`. */
export function namesUsedIn(config: unknown): UsedNames {
  const used: UsedNames = { all: new Set(['DSH_HOME']), baseUrls: new Set(), secrets: new Set() };
  function visit(value: unknown, key: string): void {
    if (typeof value === 'string') {
      if (!key.endsWith('Env') && !value.includes('${')) return;
      const names = key.endsWith('Env')
        ? [value]
        : [...value.matchAll(REFERENCE)].flatMap(([, name]) => name ?? []);
      for (const name of names) used.all.add(name);
      if (key.startsWith('baseUrl')) for (const name of names) used.baseUrls.add(name);
      if (isSecret(key, value)) for (const name of names) used.secrets.add(name);
    } else if (typeof value === 'object' && value)
      for (const [name, item] of Object.entries(value))
        visit(item, key === 'headers' && !IDENTIFYING.test(name) ? 'secret' : name);
  }
  visit(config, '');
  return used;
}

/** `lookUp` gives the value of each `${env:NAME}`. */
export const expand = (config: unknown, lookUp: (name: string) => string): unknown =>
  mapStrings(config, (text) =>
    text.includes('${') ? text.replace(REFERENCE, (_, name: string) => lookUp(name)) : text,
  );

export async function readEnvFile(
  file: string,
  used: UsedNames,
  notices: Notice[],
): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  const warn = (text: string) => notices.push({ level: 'warning', text: `${displayPath(file)}: ${text}` });
  let text: string;
  try {
    // A Python virtual environment is often called .env too.
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return values;
    if (stats.size > MAX_BYTES) throw new Error('it is larger than 1 MiB');
    text = readText(file);
    if (text.includes('\0')) throw new Error('it is not UTF-8 text');
  } catch (error) {
    warn(`skipped (${messageOf(error)}).`);
    return values;
  }
  const { parse } = (await import('dotenv')).default;
  for (const [written, value] of Object.entries(parse(text))) {
    const name = used.all.has(written) ? written : written.toUpperCase();
    if (!BOOTSTRAP_ONLY.test(name) && !used.baseUrls.has(name)) {
      const problem = decodingProblem(value);
      if (problem && used.all.has(name)) warn(`${written} is skipped, since ${problem}.`);
      else if (value) values.set(used.all.has(name) ? name : written, value);
    } else if (used.all.has(name)) warn(`${written} is ignored in a .env file. Set it in your shell.`);
  }
  return values;
}
