// A model that abbreviates with "// ... rest of the code" would delete the code that it means to keep.
import { DshError } from '../../../../util/errors.ts';

const ELLIPSIS = /\.\.\.|…/;
const DECORATION = /^[\s/#*<!{([;.…-]+|[\s/*>})\].…-]+$/g;
const STAND_IN =
  /^(?:keep )?(?:the )?(?:rest of|remaining|existing|unchanged|previous|other)(?: [a-z]+){0,2} (?:code|file|content|implementation|function|method|class|import|test|line)(?:e?s)?(?: (?:here|remains?|stays?|is|are|unchanged|omitted|the same|as before))*$/i;

function isPlaceholder(line: string): boolean {
  if (line.length > 120) return false;
  const admitsToOmitting = ELLIPSIS.test(line) || /unchanged|omitted|the same/i.test(line);
  return admitsToOmitting && STAND_IN.test(line.replace(DECORATION, ''));
}

/** A line that `original` already has is real content, whatever it looks like. */
export function refusePlaceholders(text: string, original: string): void {
  const found = text.split('\n').find((line) => isPlaceholder(line) && !original.includes(line.trim()));
  if (found === undefined) return;
  const message = `"${found.trim()}" looks like a placeholder, and would be written in place of the code. Send the full text.`;
  throw new DshError('FS_PLACEHOLDER', message);
}
