import { inspect } from 'node:util';
import type { Picker, PickerEntry, PickerPage } from '../../../contracts/picker.ts';
import { audit, type Context, type Fiber } from '../../../kernel/index.ts';
import { joinSections, plural } from '../../../util/text.ts';

/** What a plugin says of its own state changes with no event. */
const REFRESH_MS = 250;

interface Branch {
  fiber: Fiber;
  /** The lines that lead to it. */
  lead: string;
}

function branchesOf(fiber: Fiber, lead = '', indent = ''): Branch[] {
  const below = [...fiber.children].flatMap((child, index, { length }) =>
    index === length - 1
      ? branchesOf(child, `${indent}└ `, `${indent}  `)
      : branchesOf(child, `${indent}├ `, `${indent}│ `),
  );
  return [{ fiber, lead }, ...below];
}

const stateOf = (ctx: Context, fiber: Fiber) => ctx.bail('plugin/state', fiber) ?? fiber.state;
const causeOf = (fiber: Fiber) => audit([fiber])[0]?.problem.replace(/^(?:failed:|is) /, '');

function detailsOf(ctx: Context, fiber: Fiber): string {
  const provided = fiber.services.provided.map(({ name }) => name);
  const lists = Object.entries({ Needs: fiber.inject, 'Waits for': fiber.missing, Provides: provided });
  return joinSections(
    `State: ${stateOf(ctx, fiber)}`,
    ...lists.map(([label, names]) => names.length > 0 && `${label}: ${names.join(', ')}`),
    fiber.state === 'failed' && `\n${inspect(fiber.error)}`,
  );
}

export async function showTree(ctx: Context, signal: AbortSignal): Promise<void> {
  const { interact, kernel } = ctx;
  // Names repeat, and a place in the list changes as plugins come and go.
  const known: Fiber[] = [];
  const idOf = (fiber: Fiber) => String(known.includes(fiber) ? known.indexOf(fiber) : known.push(fiber) - 1);
  const troubles = () => audit(kernel.root.family);

  const entryOf = ({ fiber, lead }: Branch): PickerEntry => ({
    id: idOf(fiber),
    // In pieces, since a run of spaces within one is collapsed.
    label: [...lead.split(''), fiber.name].map((text) => ({ text })),
    details: [stateOf(ctx, fiber), causeOf(fiber) ?? ''],
  });

  function pageFor(search: string): PickerPage {
    const fits = (fiber: Fiber) =>
      `${fiber.name} ${stateOf(ctx, fiber)}`.toLowerCase().includes(search.trim().toLowerCase());
    const entries = branchesOf(kernel.root)
      .filter(({ fiber }) => fits(fiber))
      .map(entryOf);
    const { length } = troubles();
    const title = `Plugins · ${length > 0 ? `${plural(length, 'plugin')} not running` : 'none has failed'}`;
    return { title, entries, note: entries.length > 0 ? undefined : 'No plugin has that name or state.' };
  }

  const picker: Picker = {
    hasSearch: true,
    start: idOf(troubles()[0]?.fiber ?? kernel.root),
    refreshMs: REFRESH_MS,
    list: ({ text }) => pageFor(text),
    preview({ id }) {
      const fiber = known[Number(id)];
      return { notes: [(fiber && causeOf(fiber)) ?? []].flat() };
    },
    actions: [{ key: 'enter', label: 'details' }],
  };
  const picked = await interact.pick(picker, signal);
  const fiber = picked && known[Number(picked.id)];
  if (!fiber) return;
  const details = detailsOf(ctx, fiber);
  const text = ctx.get('credentials')?.redact(details) ?? details;
  await interact.pager(`Plugin ${fiber.name}`, { kind: 'code', text });
}
