// ripgrep reads a file as UTF-8, so in Latin-1 or GBK neither `é` nor `.` matches what is not ASCII. Such a file does
// not say what it is in, so the pattern is widened to the bytes that it could mean in any common encoding.

/** One character of an unknown encoding. */
const UNKNOWN = String.raw`[\x80-\xff][\x40-\xff]?`;
const NOT_ASCII = /[^\0-\x7f]/gu;
const CODE_POINT = /\\(?:[xuU]\{(\w+)\}|u(\w{4})|x(\w{2})|.)/gs;
const TOKEN = /\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\]|\\[pP]\{.*?\}|\\[pP]?.|./gsu;
/** These stand for more than can be listed. U+FFFD is what `read` shows for a byte that is not UTF-8. */
const WILDCARD = /^\.$|^\[\^|\\[wWSDpP]|\ufffd|-[^\0-\x7f]/;

const isAscii = (text: string): boolean => text.search(NOT_ASCII) === -1;

const withPlainCharacters = (pattern: string) =>
  pattern.replace(CODE_POINT, (escape, braced?: string, long?: string, short?: string) => {
    const code = parseInt(braced ?? long ?? short ?? '', 16);
    return code > 0x7f && code <= 0x10ffff ? String.fromCodePoint(code) : escape;
  });

interface Widened {
  pattern: string;
  /** Tells whether a line of UTF-8 that it matches is sure to match the original too. */
  isSure(line: string): boolean;
}

export async function widen(original: string): Promise<Widened> {
  const plain = withPlainCharacters(original);
  const spellings = isAscii(plain) ? undefined : (await import('./spellings.ts')).spellings;
  const ignoresCase = /\(\?[a-z]*i/.test(plain);
  const pattern = plain.replace(TOKEN, (token, at: number) => {
    // No byte that is not UTF-8 counts as part of a word.
    if (token === '\\b' && !isAscii(plain.charAt(at - 1) + plain.charAt(at + 2)))
      return String.raw`(?:\b|(?-u:\B))`;
    const characters = token.match(NOT_ASCII) ?? [];
    const forms = characters.flatMap((one) => (ignoresCase ? [one.toLowerCase(), one.toUpperCase()] : one));
    const bytes = WILDCARD.test(token) ? [UNKNOWN] : forms.flatMap((form) => spellings?.(form) ?? []);
    return bytes.length > 0 ? `(?:${token}|(?-ui:${bytes.join('|')}))` : token;
  });
  // Only several wildcards can share the bytes of one character, and it takes two that must each match something.
  const wildcards =
    plain
      .replaceAll('.*', '')
      .match(TOKEN)
      ?.filter((token) => WILDCARD.test(token)) ?? [];
  const isSame = /^\.?$/.test(wildcards.join('')) && !plain.includes('.{');
  return { pattern, isSure: (line) => !spellings && (isSame || isAscii(line)) };
}
