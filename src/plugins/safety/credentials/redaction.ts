// Finds secrets in text, also where a line break or a colour splits one, and puts placeholders in their place.
import type { StreamRedactor } from '../../../contracts/credentials.ts';
import { orNothing } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { mapStrings } from '../../../util/json.ts';
import { escapeRegExp } from '../../../util/text.ts';

/** The tag tells two keys apart, and keeps text about placeholders from being taken for one. */
const placeholderOf = (text: string) => `[redacted key ${sha256(text).slice(0, 4)}]`;

/** Colours, and the line numbers of `cat -n` and `grep -n`. */
const DECORATION = /\x1b(?:\[[\d;]*)?(?:[mK]|$)|\n *\d{1,6}[\t:]/g;
const [SPACE, DELETE, QUOTE_MARK, BACKSLASH, BAR] = [0x20, 0x7f, 0x3e, 0x5c, 0x7c];

/**
 * What is left of a text without all that wraps, frames, escapes or spaces it out, and where each of those letters
 * was. Only ASCII is left, so it is the same for a text and for its bytes read as latin1.
 */
function squeeze(text: string): { letters: string; offsets: Uint32Array } {
  const plain = text.replace(DECORATION, (found) => ' '.repeat(found.length));
  const [kept, offsets] = [Buffer.allocUnsafe(plain.length), new Uint32Array(plain.length)];
  let count = 0;
  for (let at = 0; at < plain.length; at++) {
    const code = plain.charCodeAt(at);
    if (code <= SPACE || code >= DELETE || code === QUOTE_MARK || code === BACKSLASH || code === BAR)
      continue;
    kept[count] = code;
    offsets[count++] = at;
  }
  return { letters: kept.toString('latin1', 0, count), offsets };
}

const SHORTEST = 8;
const SHORTEST_WORDS = 16;

/** What base64 makes of the bytes alone, when they start `offset` bytes into a group of three. */
function base64At(bytes: Buffer, offset: number): string {
  const padded = Buffer.concat([Buffer.alloc(offset), bytes]);
  return padded.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((padded.length * 4) / 3));
}

/** What to look for: a secret as it is, and as it stands in a URL, in a Basic header and in a hex dump. */
function formsOf(secret: string): string[] {
  const { letters } = squeeze(secret);
  // People use words such as "ollama" or "not-needed" for a key, and hiding those would garble files.
  const isWords = /^(?:[A-Z]?[a-z_-]*|[A-Z_-]+)$/.test(letters);
  if (letters.length < (isWords ? SHORTEST_WORDS : SHORTEST)) return [];
  const bytes = Buffer.from(secret);
  const inBase64 = [0, 1, 2].map((offset) => base64At(bytes, offset));
  return [letters, encodeURIComponent(secret.toWellFormed()), ...inBase64, bytes.toString('hex')];
}

type Span = [start: number, end: number];

/** Each line of a span gets a placeholder of its own, so that the lines keep their numbers. */
const EACH_LINE = /\S(?:.*\S)?/g;

function masked(text: string, spans: readonly Span[], from = 0): string {
  let result = '';
  for (const [start, end] of spans) {
    if (end <= from) continue;
    result +=
      text.slice(from, start) + text.slice(Math.max(from, start), end).replace(EACH_LINE, placeholderOf);
    from = end;
  }
  return result + text.slice(from);
}

const BUCKETS = 4096;
/** A hash that the last six letters decide. With it, a search costs the same for any number of secrets. */
const roll = (hash: number, code: number) => ((hash << 2) ^ code) & (BUCKETS - 1);

const SKIPPED = String.raw`[\0- >\\|\x7f-\uffff]*`;
/** Past this, a pattern is slower than the hash. */
const MOST_FORMS_IN_PATTERN = 30;
/** Until this much text has come, it is not worth compiling. */
const PATTERN_AFTER_CHARACTERS = 16_000;

/**
 * Matches wherever one of the forms may start, which rules most texts out at native speed. A run of decorations counts
 * as a match: any digit in it could be a form's next letter, and trying each would take hours.
 */
function startOfAny(forms: ReadonlySet<string>): RegExp {
  const decoration = `(?:(?:${DECORATION.source})${SKIPPED})`;
  const before = (rest: string, letter: string) =>
    `${letter}${SKIPPED}(?:${decoration}{4}|${decoration}*${rest})`;
  const startOf = (form: string) => Array.from(form.slice(0, SHORTEST), escapeRegExp).reduceRight(before);
  return new RegExp([...forms].map(startOf).join('|'));
}

const MOST_UNDECIDED_BYTES = 64 * 1024;

/** A key that was replaced or removed may still be valid, so none is forgotten. */
export class Secrets {
  readonly #added = new Set<string>();
  readonly #forms = new Set<string>();
  readonly #byHash = new Array<string[] | undefined>(BUCKETS);
  /** Those with too little ASCII to be found by it, which are hidden only as they are. */
  readonly #verbatim: string[] = [];
  #start?: RegExp;
  #searched = 0;

  add(secret: string): void {
    if (this.#added.has(secret)) return;
    this.#added.add(secret);
    this.#start = undefined;
    // A program prints a URL's password with its escapes undone.
    if (secret.includes('%')) this.add(orNothing(() => decodeURIComponent(secret)) ?? secret);
    const forms = new Set(formsOf(secret.trim()));
    if (forms.size === 0 && secret.trim().length >= SHORTEST && /[^\0-\x7f]/.test(secret))
      this.#verbatim.push(secret.trim());
    for (const form of forms) {
      this.#forms.add(form);
      (this.#byHash[Buffer.from(form).reduce(roll, 0)] ??= []).push(form);
    }
  }

  redact<Data>(data: Data): Data {
    if (this.#added.size === 0) return data;
    return mapStrings(data, (text) =>
      this.#verbatim.reduce(
        (rest, secret) => rest.replaceAll(secret, placeholderOf),
        this.#mayBeIn(text) ? masked(text, this.#find(squeeze(text))) : text,
      ),
    );
  }

  #mayBeIn(text: string): boolean {
    if (text.length < SHORTEST || this.#forms.size === 0) return false;
    this.#searched += text.length;
    if (this.#searched >= PATTERN_AFTER_CHARACTERS && this.#forms.size <= MOST_FORMS_IN_PATTERN)
      this.#start ??= startOfAny(this.#forms);
    return this.#start?.test(text) ?? true;
  }

  /** What each placeholder stands for once this text is redacted. One that two secrets share stands for neither. */
  hiddenIn(text: string): Map<string, string> {
    const pieces = this.#find(squeeze(text)).flatMap((span) => text.slice(...span).match(EACH_LINE) ?? []);
    pieces.push(...this.#verbatim.filter((secret) => text.includes(secret)));
    const pairs = pieces.map((piece) => [placeholderOf(piece), piece] as const);
    const hidden = new Map(pairs);
    for (const [placeholder, piece] of pairs)
      if (hidden.get(placeholder) !== piece) hidden.delete(placeholder);
    return hidden;
  }

  /** Latin1 keeps every byte as it is. */
  redactStream(): StreamRedactor {
    /** The end that may be the start of a secret, and how much of it has been passed on. */
    let [undecided, passed] = ['', 0];
    const push = (bytes: Buffer) => {
      if (this.#forms.size === 0) return bytes;
      const text = undecided + bytes.toString('latin1');
      const squeezed = squeeze(text);
      const spans = this.#find(squeezed);
      const count = this.#undecidedIn(squeezed.letters);
      const start = count > 0 ? (squeezed.offsets[squeezed.letters.length - count] ?? 0) : text.length;
      const cut = text.length - start > MOST_UNDECIDED_BYTES ? text.length : start;
      // Many a line ends in a secret's first letters. It goes out at once, and only a rest that follows is hidden.
      const endsByChance = count < SHORTEST && /\s/.test(text.slice(-1));
      const until = spans.reduce((most, [, end]) => Math.max(most, end), endsByChance ? text.length : cut);
      const shown = masked(text.slice(0, until), spans, passed);
      [undecided, passed] = [text.slice(cut), Math.max(until, passed) - cut];
      return Buffer.from(shown, 'latin1');
    };
    return { push, end: () => Buffer.from(undecided.slice(passed), 'latin1') };
  }

  /** Where secrets stand in the text that was squeezed, in order. */
  #find({ letters, offsets }: ReturnType<typeof squeeze>): Span[] {
    const spans: Span[] = [];
    for (let at = 0, hash = 0; at < letters.length; at++) {
      hash = roll(hash, letters.charCodeAt(at));
      const candidates = this.#byHash[hash];
      if (!candidates) continue;
      for (const form of candidates)
        if (letters.endsWith(form, at + 1))
          spans.push([offsets[at + 1 - form.length] ?? 0, (offsets[at] ?? 0) + 1]);
    }
    return spans.sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  }

  /** How many of the last letters could still grow into a secret. */
  #undecidedIn(letters: string): number {
    let most = 0;
    for (const form of this.#forms) {
      const end = letters.slice(1 - form.length);
      let at = end.indexOf(form.charAt(0));
      while (at !== -1 && !form.startsWith(end.slice(at))) at = end.indexOf(form.charAt(0), at + 1);
      if (at !== -1) most = Math.max(most, end.length - at);
    }
    return most;
  }
}
