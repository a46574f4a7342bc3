// Tells the secrets among named values from the settings beside them.
import { looksSecret } from '../../../util/environment.ts';

/** As written and not as one library would parse it, since a key that is commented out or holds a `#` is a key. */
const ASSIGNMENT =
  /^[ \t#;]*(?:export[ \t]+)?([^\s=#;]+?)[ \t]*(?:=|:[ \t])[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*))/gm;
const PUBLIC = /(?<!RE|NON_?|NOT_)PUBLIC|PUBLISHABLE|(?<!SECRET)_ID$|(?:GIT|COMMIT)_(?:SHA|HASH)$/i;
/** As in `TOKEN_TTL` and `MAX_TOKENS`. */
const ABOUT_A_SECRET =
  /(?:^|_)MAX_|_(?:UR[LI]|ENDPOINT|HOST|PATH|FILE|DIR|NAME|TYPE|PREFIX|HEADER|TTL|AGE|MS|SECONDS|IN|LIMIT|ALGORITHM|EXPIR[A-Z]+|TIMEOUT|LIFETIME|DURATION|REGION|VERSION|ISSUER|AUDIENCE)$/i;
/** These stand in fixtures and in every list of digits, which hiding them would garble. */
export const STOCK_PASSWORD =
  /^(?:pass(?:word)?|secret|changeme|admin|test|root|postgres)?0?1(?:23(?:4(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?)?)?$/i;
const PATH_OR_REFERENCE =
  /^(?:[.~]*\/[\w./-]+\.\w+|\.\.?\/.*|\$\{[^}]*\}|\$[A-Z_]+|\$\(.*\)|<.*>|-----.*-----)$/;
const URL_SECRET =
  /(?<=:\/\/[^\s/:@]*:)[^\s/]+(?=@)|(?<=[?&;](?:password|pwd|\w*(?:key|token|secret))=)[^\s&;]+/gi;

/** Unlike a name, a version or a UUID, it runs on for long with no punctuation. */
export const randomRunsIn = (text: string): string[] =>
  (text.match(/[a-z\d]{20,}/gi) ?? []).filter((run) => /\d/.test(run) && /\D/.test(run));

export function secretsOf(name: string, value: string): string[] {
  if (PATH_OR_REFERENCE.test(value)) return [];
  const inner = value.match(URL_SECRET) ?? [];
  // In `DATABASE_PUBLIC_URL`, only the address is public.
  if (PUBLIC.test(name)) return inner;
  // The host and the database's name are of use to the model.
  if (/^[\w+:-]+:\/\//.test(value)) return [...inner, ...randomRunsIn(value)];
  const isSecret = (looksSecret(name) && !ABOUT_A_SECRET.test(name)) || randomRunsIn(value).length > 0;
  return isSecret ? [value] : inner;
}

/** Each line of a private key counts alone, since a search may print just one. */
export const secretsIn = (text: string): string[] =>
  [...text.matchAll(ASSIGNMENT)].flatMap(([, name = '', double, single, backtick, bare = '']) => {
    const value = double ?? single ?? backtick ?? bare.replace(/\s#.*/, '');
    const isKey = value.includes('-----BEGIN');
    return value.split(isKey ? /\\n|[\r\n]/ : /[\r\n]/).flatMap((line) => secretsOf(name, line.trim()));
  });

/** Most values hold no address with a secret, and are spared the pattern, which is slow to compile. */
export const secretsInUrls = (text: string): string[] =>
  /:\/\/\S*@|[?&;]\w+=/.test(text)
    ? (text.match(URL_SECRET) ?? []).filter((each) => !PATH_OR_REFERENCE.test(each))
    : [];
