// Finished items and card bodies as rows.
import type { CardBody } from '../../contracts/card.ts';
import { bodyLines, type Extent } from '../../view/bodies.ts';
import { cardParts, describe } from '../../view/describe.ts';
import type { Item } from '../../view/items.ts';
import { cannotShow } from '../../view/renderers.ts';
import { rowsOf, type Pen } from './rows.ts';

/** A card that a plugin got wrong costs that card, and not the screen. */
export const failureRows = (error: unknown, pen: Pen): string[] => rowsOf(describe(cannotShow(error)), pen);

export async function renderBody(body: CardBody, extent: Extent, pen: Pen): Promise<string[]> {
  if (body.kind === 'markdown') {
    const { renderMarkdown } = await import('../markdown/stream.ts');
    return ['', ...(await renderMarkdown(body.text, pen))];
  }
  if (body.kind !== 'diff') return rowsOf(bodyLines(body, extent), pen);
  const { renderDiff } = await import('./diff.ts');
  return (await renderDiff(body, extent, pen)).flatMap(({ rows }) => rows);
}

export async function renderItem(item: Item, pen: Pen): Promise<string[]> {
  if (item.kind !== 'card') return rowsOf(describe(item), pen);
  const { head, body, extent } = cardParts(item);
  return [...rowsOf([head], pen), ...(body ? await renderBody(body, extent, pen) : [])];
}
