// Text from models, files and commands must never drive the terminal, nor read as something that it is not.
import { stripControls } from '../util/text.ts';

/** Also drops what reorders or breaks a line without being a control character. */
export const inert = (text: string): string =>
  stripControls(text).replace(/[\u2028-\u202e\u2066-\u2069]/g, '');

export const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;

export const oneLine = (text: string, length = 300): string =>
  shorten(
    inert(text.slice(0, length * 8))
      .replace(/\s+/g, ' ')
      .trim(),
    length,
  );

/** A selector that colours an emoji, or a joiner between two, shows in what it makes of them. */
const IN_EMOJI =
  /(?<=\p{ExtPict})\ufe0f|(?<=[\d#*])\ufe0f(?=\u20e3)|(?<=\p{ExtPict}[\ufe0f\p{EMod}]?)\u200d(?=\p{ExtPict})/uy;

/** For what the user approves: nothing is dropped, and whatever would not show is spelt out. */
export const escapeInvisible = (text: string): string =>
  text.replace(/(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu, (character, at: number) => {
    IN_EMOJI.lastIndex = at;
    if (IN_EMOJI.test(text)) return character;
    const code = character.codePointAt(0) ?? 0;
    if (character === '\t') return '\\t';
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u{${code.toString(16)}}`;
  });

/** JSON leaves some characters as they are that a terminal would obey. As escapes, they are the same data. */
export const inertJson = (json: string): string =>
  json.replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
