// From a file's bytes and a request to its new bytes. Pure, and loaded with the first change.
import type { DiffHunk } from '../../../../contracts/card.ts';
import { diffOf, type Diff } from '../../../../shared/diff-of.ts';
import { openText } from './codec.ts';
import { applyEdit, type Edit } from './edit.ts';
import { rewrite, startOf } from './lines.ts';
import { refusePlaceholders } from './placeholders.ts';

const CARD_LINES = 400;
const CARD_LINE_CHARACTERS = 500;

export type Request = { content: string } | Edit;

export interface Revision {
  bytes: Buffer;
  diff: Diff;
  /** What the model should know about how its edit was applied. */
  note?: string;
}

export const create = (path: string, content: string): Revision => ({
  bytes: Buffer.from(content),
  diff: { ...diffOf(path, '', content), created: true },
});

export function revise(path: string, bytes: Buffer, request: Request): Revision {
  const file = openText(path, bytes);
  const finish = (text: string, note?: string): Revision => ({
    bytes: file.encode(text),
    diff: diffOf(path, file.readable(file.text), file.readable(text)),
    note,
  });
  if ('content' in request) {
    refusePlaceholders(request.content, file.text);
    return finish(rewrite(file.text, file.admit(request.content.replace(/^\ufeff/, ''))));
  }
  refusePlaceholders(request.new_string, request.old_string);
  const edit = {
    ...request,
    old_string: file.admit(request.old_string),
    new_string: file.admit(request.new_string),
  };
  const { text, note } = applyEdit(path, file, edit);
  return finish(text, note);
}

/** The start of a diff, small enough for the log. The counts still cover all of it. */
export function abridge(diff: Diff): Diff {
  const clip = (line: string) => line.charAt(0) + startOf(line.slice(1), CARD_LINE_CHARACTERS - 1);
  const hunks: DiffHunk[] = [];
  let room = CARD_LINES;
  for (const hunk of diff.hunks) {
    if (room <= 0) break;
    hunks.push({ ...hunk, lines: hunk.lines.slice(0, room).map(clip) });
    room -= hunk.lines.length;
  }
  return { ...diff, hunks };
}
