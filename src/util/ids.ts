import { randomInt } from 'node:crypto';

// Crockford's base 32, which has no letters that are easily misread.
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';

/** A random id that is easy to type, and whose first few characters usually tell it from the rest. */
export const randomId = (length = 12): string =>
  Array.from({ length }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join('');
