// The row above the input box: what goes on, and the keys that apply.
import type { InboxQueue } from '../contracts/agent.ts';
import type { Card } from '../contracts/card.ts';
import type { StatusItem } from '../contracts/interact.ts';
import type { Work } from '../contracts/work.ts';
import { dotted } from '../view/figures.ts';
import type { View } from '../view/fold.ts';
import { activityOf } from '../view/status.ts';
import { PASTE_MARK } from './input/draft.ts';
import type { Keyboard } from './input/keyboard.ts';
import { Prompt } from './input/prompt.ts';

export interface SessionState {
  view?: View;
  waiting: readonly { queue: InboxQueue; text: string }[];
  status: readonly StatusItem[];
  /** The slash command that is running. */
  command?: string;
  /** What a running command shows of its work. */
  progress?: Card;
  /** The agent waits for work that will report back, whether or not it is in a turn. */
  isHeld?: boolean;
  work: readonly Work[];
}

const NEAR_PASTE = 40;
export const QUESTION_WAITS = 'A question is waiting. Close this to answer it.';

/** What the draft itself calls for. */
function draftHint({ composer }: Keyboard): string | undefined {
  const { text, caret } = composer.draft;
  if (composer.isSearching)
    return composer.menu
      ? 'Search history · Ctrl+R older · Enter take · Esc back'
      : 'Search history · no match · Esc back';
  if (composer.prefixed) return `${composer.prefixed.description} · Enter run`;
  const isAtPaste = text.slice(Math.max(0, caret - NEAR_PASTE), caret + NEAR_PASTE).search(PASTE_MARK) >= 0;
  return isAtPaste ? 'Ctrl+X opens the paste · Ctrl+G edits it' : undefined;
}

const isHidingQuestion = ({ dialog, dialogs }: Keyboard) =>
  !(dialog instanceof Prompt) && dialogs.some((each) => each instanceof Prompt);

export function hintOf(
  { view, waiting, command, progress, isHeld }: SessionState,
  keyboard: Keyboard,
  now: number,
): string | undefined {
  if (keyboard.dialog) return isHidingQuestion(keyboard) ? QUESTION_WAITS : undefined;
  if (keyboard.isAboutToExit) return 'Press Ctrl+C again to exit';
  const ofDraft = draftHint(keyboard);
  if (ofDraft) return ofDraft;
  const activity = view && activityOf(view, now);
  const canEdit = waiting.length > 0 && keyboard.composer.isEmpty && '↑ edit waiting';
  const canHurry = keyboard.composer.isEmpty && now < (view?.retry?.dueAt ?? 0);
  if (canHurry) return dotted(activity, 'Enter try now', 'Esc stop', '/model switch');
  if (activity) return dotted(activity, 'Esc interrupt', 'Enter steer', 'Tab queue', canEdit);
  if (command) return `Running${progress ? '' : ` /${command}`} · Esc interrupt`;
  if (isHeld) return 'Working in the background · Esc stop';
  const last = view?.items.at(-1);
  const hasFailed = last?.kind === 'summary' && last.reason.kind === 'error';
  const canRecall = keyboard.composer.hasOffer && '↑ brings back the draft that you left unsent';
  return dotted(hasFailed && 'Your message is kept. /retry continues.', canEdit || canRecall);
}
