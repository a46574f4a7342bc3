// The part of a question that is only read. Nothing in it is ever cut.
import type { Answer, Choice, Question } from '../../contracts/interact.ts';
import { t } from '../../util/language.ts';
import { dotted } from '../../view/figures.ts';
import { escapeInvisible, inert, oneLine } from '../../view/inert.ts';
import { line, marked, markSpan, ownSpan, span } from '../../view/line.ts';
import { own } from '../../view/wording.ts';
import { renderBody } from './items.ts';
import { padded, widest } from './list.ts';
import { rowsOf, type Pen } from './rows.ts';

const worded = (text: string, isVerbatim = false) => (isVerbatim ? text : t(text));

export async function renderQuestion(
  { title, tag, isVerbatim, body, facts = [] }: Question,
  pen: Pen,
): Promise<string[]> {
  const labelWidth = widest(facts.map(({ label }) => own(oneLine(label))));
  const factLines = facts.map(({ label, text }) =>
    line(span(`  ${padded(own(oneLine(label)), labelWidth)}   `, 'muted'), span(t(escapeInvisible(text)))),
  );
  const titles = worded(inert(title), isVerbatim).split('\n');
  const tagSpans = tag ? [ownSpan(' · ', 'muted'), span(worded(oneLine(tag), isVerbatim), 'muted')] : [];
  const titleLines = marked(markSpan('? ', 'warning', 'Question: '), titles, 'strong').map((each, index) =>
    index === titles.length - 1 ? line(each.gutter, ...each.spans, ...tagSpans) : each,
  );
  const parts = [
    rowsOf(titleLines, pen),
    body?.kind === 'diff' ? rowsOf([line(span('  '), span(escapeInvisible(body.path)))], pen) : [],
    body ? await renderBody(body, 'whole', pen) : [],
    rowsOf(factLines, pen),
  ];
  return parts.flatMap((rows) => (rows.length > 0 ? ['', ...rows] : [])).slice(1);
}

/** A choice may name the rule that it saves, so it hides nothing either. */
export const choiceText = ({ label, detail, isVerbatim }: Choice): { label: string; detail?: string } => ({
  label: worded(escapeInvisible(label), isVerbatim),
  detail: detail && worded(escapeInvisible(detail), isVerbatim),
});

/** The choices that say more than a short row holds, or all if a live list of `height` rows would hide some. */
export function renderLongChoices(choices: readonly Choice[], height: number, pen: Pen): string[] {
  return choices.flatMap((choice) => {
    const { label, detail } = choiceText(choice);
    const spans = [span(label), ...(detail ? [ownSpan(' · '), span(detail)] : [])];
    const rows = rowsOf([line(span(`  ${oneLine(choice.key ?? '')}  `), ...spans)], pen);
    return rows.length > 1 || detail || choices.length > height ? rows : [];
  });
}

/** What stays in the history once a question is answered. */
export function answerText(
  { title, isVerbatim, choices }: Question,
  { id, text, ticked = [] }: Answer,
): string | undefined {
  const picked = choices.filter((choice) => choice.id === id || ticked.includes(choice.id));
  if (picked.some(({ isSilent }) => isSilent)) return undefined;
  const labels = picked.map((choice) => worded(choice.label, choice.isVerbatim)).join(', ');
  return oneLine(`${worded(title, isVerbatim)} ${dotted(labels, text && `"${text}"`)}`, 600);
}
