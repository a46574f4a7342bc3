// Registry config says where packages come from, and often holds the password too. Commands get a copy without it.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { orNothing } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { resolved } from './presence.ts';

const SECRET_NAME = /auth|token|pass(?:w|phrase|\b)|pwd|secret|credential|key\b|keyid|otp\b/i;
const SIZE_LIMIT_BYTES = 256 * 1024;
const SSH_INCLUDES = '/etc/ssh/ssh_config.d';

const indentOf = (line: string) => line.search(/\S|$/);
const withoutLogins = (text: string) => text.replace(/:\/\/[^\s/"'<>]*@/g, '://');

/** For ini, TOML, YAML and Java properties. A setting goes with the lines that continue it, even in a comment. */
function withoutSecretSettings(text: string): string {
  const kept = [];
  let dropping: { indent: number; open: boolean; quoted: boolean } | undefined;
  for (const line of text.split(/(?<=\n|\r(?!\n))/)) {
    // The name is what precedes `=`, or else the first word. In .npmrc it may start with a registry's address.
    const name = (/^[^=]*(?==)/.exec(line) ?? /^[\s#;]*\S*/.exec(line))?.[0].replace(/\/\/\S*\/:/, '') ?? '';
    const continues = dropping && (dropping.open || dropping.quoted || indentOf(line) > dropping.indent);
    const holdsSecret = /^\s*\[/.test(line)
      ? false
      : SECRET_NAME.test(name) || /[{,]\s*"?(?:token|npmAuth)/.test(line);
    if (!continues && !holdsSecret) {
      kept.push(line);
      dropping = undefined;
      continue;
    }
    const setting = continues ? dropping : undefined;
    const togglesQuote = (line.match(/"""|'''/g)?.length ?? 0) % 2 === 1;
    dropping = {
      indent: setting?.indent ?? indentOf(line),
      open: /\\[\r\n]+$/.test(line),
      quoted: togglesQuote !== (setting?.quoted ?? false),
    };
  }
  return kept.join('');
}

/** `<value>` holds the tokens of HTTP headers. */
const withoutSecretElements = (xml: string) =>
  xml.replace(
    /<([\w.-]+)(?:\s[^<>]*)?>(?:[^<]|<!\[CDATA\[[^]*?\]\]>|<!--[^]*?-->)*<\/\1\s*>/g,
    (element, name: string) =>
      SECRET_NAME.test(name) || (name === 'value' && xml.includes('<httpHeaders')) ? `<${name}/>` : element,
  );

export const withoutSecrets = (path: string, text: string): string =>
  withoutLogins(path.endsWith('.xml') ? withoutSecretElements(text) : withoutSecretSettings(text));

/** Gives the copy in `folder`, or the file itself if it has no secrets, or nothing if it has to stay hidden. */
function standInFor(path: string, folder: string, copyAsIs: boolean): string | undefined {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > SIZE_LIMIT_BYTES) return undefined;
  const text = readFileSync(path, 'latin1');
  if (text.includes('\0')) return undefined;
  const shown = copyAsIs ? text : withoutSecrets(path, text);
  if (shown === text && !copyAsIs) return path;
  const bytes = Buffer.from(shown, 'latin1');
  const copy = join(folder, sha256(bytes).slice(0, 32));
  if (!existsSync(copy)) writePrivateFile(copy, bytes);
  return copy;
}

/** The files that have to be hidden, by real path, each with the copy to show in its place if there can be one. */
export function standInsFor(configs: readonly string[], folder: string): Map<string, string | undefined> {
  // In a user namespace root's files seem to be a stranger's, and ssh then refuses to start. A copy is the user's.
  const needsCopies = process.platform === 'linux' && process.getuid?.() !== 0;
  const includes = (needsCopies && orNothing(() => readdirSync(SSH_INCLUDES))) || [];
  const standIns = new Map<string, string | undefined>();
  for (const path of [...configs, ...includes.map((name) => join(SSH_INCLUDES, name))]) {
    const copy = orNothing(() => standInFor(path, folder, !configs.includes(path)));
    if (copy !== path) standIns.set(resolved(path), copy);
  }
  return standIns;
}
