// A model that writes back what it was shown would replace the user's key with the placeholder.
import { PLACEHOLDER } from '../../../contracts/credentials.ts';
import type { ValidToolCall } from '../../../contracts/tools.ts';
import { orNothing } from '../../../util/errors.ts';
import { mapStrings } from '../../../util/json.ts';
import { readText } from '../../../util/text.ts';
import type { Secrets } from './redaction.ts';

/** The text of the file, if the call changes just one. */
function changedText({ escalation }: ValidToolCall): string {
  const [file, ...others] = escalation?.writes ?? [];
  if (file === undefined || others.length > 0 || escalation?.command !== undefined) return '';
  return orNothing(() => readText(file)) ?? '';
}

/** The arguments with each placeholder turned back, if the call changes just the file that holds its secret. */
export function restoredArguments(call: ValidToolCall, secrets: Secrets): unknown {
  if (!call.escalation?.writes?.length) return call.args;
  let hidden: Map<string, string> | undefined;
  const secretFor = (placeholder: string) =>
    (hidden ??= secrets.hiddenIn(changedText(call))).get(placeholder) ?? placeholder;
  return mapStrings(call.args, (text) => text.replace(PLACEHOLDER, secretFor));
}

export function refusePlaceholder(call: ValidToolCall, secrets: Secrets): string | undefined {
  const left = JSON.stringify(restoredArguments(call, secrets)).match(PLACEHOLDER) ?? [];
  // Notes and tests may quote one.
  const quoted = left.length > 0 ? changedText(call) : '';
  const placeholder = left.find((each) => !quoted.includes(each));
  if (placeholder === undefined || call.tool.isConcurrencySafe?.(call.args)) return undefined;
  return `${placeholder} stands for a secret that is hidden from you, and this call would use that text in place of the secret. It works only in an edit or write of a file that already holds the secret, and no other with that placeholder. Otherwise edit around it, have the program read the secret from its file, or ask the user.`;
}
